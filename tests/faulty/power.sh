#!/bin/bash
# Measures how soon a default campaign on Intel's CPU runtime finds each fault of faults.def, or
# each one named, among that driver's real ones. A fault is found when a wrong result of its
# operation is stored, and the driver without the fault gets that kernel right.
#
# Usage: power.sh BUILD_FOLDER [FAULT...]
# shellcheck source=tests/campaigns/common.sh
source "$(dirname "$0")/../campaigns/common.sh"
shift

readonly LIMIT=60 JOBS=2
seeds=${SEEDS:-101 202 303}

# Each fault's name, operation and built-in. This driver has no use for a composed collective.
list_faults() {
  sed -n 's/^FAULT("\([^"]*\)", [A-Z_]*, "\([^"]*\)", \([a-z_0-9]*\),.*/\1 \2 \3/p' \
    "$source_tree/tests/faulty/faults.def" | grep -v ' lw_'
}

# Prints the seconds at which the fault was first stored, if any mismatch after `seen` shows it.
look() {
  local op=$1 callee=$2 id seconds
  while IFS=, read -r id seconds; do
    seen=$id
    if lanewise replay --db db --bisect "$id" &>/dev/null; then
      found=$seconds
      return
    fi
  done < <(ask db "SELECT m.id, round(86400 * (julianday(first_seen) - julianday(started)), 1)
    FROM mismatches m JOIN campaigns c ON c.id = campaign JOIN details ON mismatch = m.id
    WHERE m.id > $seen AND kind = 'wrong' AND op = '$op' AND instr(source, '$callee(')
    ORDER BY m.id" 2>/dev/null)
}

hunt() {
  local fault=$1 seed=$2 op callee campaign
  read -r _ op callee < <(list_faults | grep "^$fault ") || fail "no fault is called $fault"
  rm -f db*
  (plant "$fault" && exec lanewise fuzz --db db --device opencl --time $LIMIT --jobs $JOBS \
    --seed "$seed" &>log) &
  campaign=$! seen=0 found=
  while [[ -z $found ]] && kill -0 $campaign 2>/dev/null; do
    sleep 1
    look "$op" "$callee"
  done
  kill $campaign 2>/dev/null
  wait $campaign
  [[ $found ]] || look "$op" "$callee"
}

missed=0
# shellcheck disable=SC2046 # a fault's name is one word
(($#)) || set -- $(list_faults | cut -d' ' -f1)
for fault; do
  printf '%-30s' "$fault"
  for seed in $seeds; do
    hunt "$fault" "$seed"
    [[ $found ]] || ((++missed))
    printf ' %8s' "${found:-MISSED}"
  done
  echo
done
echo "seconds to find each of $# faults on seeds $seeds; $missed missed within $LIMIT s"
((!missed))
