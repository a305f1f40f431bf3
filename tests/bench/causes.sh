#!/bin/bash
# Prints how soon a campaign with an empty database finds each cause of the regression set.
# Usage: causes.sh BUILD [DRIVER]...    The drivers are lavapipe22, intel, pocl7 and cuda.
# BENCH_SEEDS, BENCH_TIME and BENCH_JOBS change the campaigns; with BENCH_SEEDS='' there is none.
# BENCH_KEEP names a folder for the databases; those that it already has are used again. The cases'
# are in DRIVER-causes/, and a campaign's is DRIVER-SEED.db.
#
# Each of the driver's cases is diagnosed by itself. A cause was "told apart" if the campaign
# established a bug that `merge` joins with its case's and no other, or if the cures of each are sure
# to explain the other's example. For the causes that are left, the cures are tried on the campaign's
# unexplained hits, to see if it was at least "hit". BENCH_HITS is the seconds that this may take for
# a campaign (default: 40).
set -euo pipefail
export LC_ALL=C
findings=$(realpath "$(dirname "$0")/../findings")
lanewise=$(realpath "${1:?give the build folder}")/lanewise
shift
(($#)) || set -- lavapipe22 intel pocl7 cuda
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "${BENCH_KEEP:-$scratch}"
kept=$(realpath "${BENCH_KEEP:-$scratch}")
cd "$scratch" # since PoCL leaves files where it aborts
read -ra seeds <<<"${BENCH_SEEDS-2029 2030}"
cores=$(nproc)

# The other drivers are hidden, or `reduce` would also try each case on them.
choose() {
  options=(--device opencl) limits=() cases=("$findings/$1"-*.lw)
  export VK_ICD_FILENAMES=$scratch/none OCL_ICD_VENDORS=$scratch/none
  case $1 in
  lavapipe22)
    options=(--device vulkan:llvmpipe) cases+=("$findings"/lavapipe-*.lw)
    VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json
    ;;
  intel | pocl7) OCL_ICD_VENDORS=${LANEWISE_TEST_DRIVERS-}/$1/etc/OpenCL/vendors ;;
  cuda)
    options=(--device cuda:0 --timeout 3) limits=(--stop-at-hang)
    cases=("$findings"/{,hangs/}nvidia-ptx-*.lw)
    ;;
  *) echo "there is no driver '$1'" >&2 && exit 2 ;;
  esac
}

# Prints why a case is neither run nor counted, if it is not.
why_left_out() {
  case $1 in
  */hangs/*) echo 'it can hang the GPU, so its kind of kernel needs --risk-hangs' ;;
  */nvidia-ptx-clusters-left-apart.lw | */nvidia-ptx-second-redux-not-joined.lw)
    echo 'a collective after a redux.sync over clusters can hang, so it needs --risk-hangs'
    ;;
  */intel-sycl-*) echo 'it needs --device sycl' ;;
  */lavapipe-wide-and-aborts.lw) echo 'it needs LP_NATIVE_VECTOR_WIDTH=512' ;;
  */lavapipe-half-min-keeps-nan.lw) echo 'it has the cause of lavapipe-half-scan-keeps-nan' ;;
  */pocl7-outer-loop-taken-as-uniform.lw) echo 'it has the cause of pocl7-loop-value-taken-as-uniform' ;;
  esac
}

ask() { "$lanewise" query --db "$1" --csv "$2" | tail -n +2 | tr -d '\r' | tr , ' '; }

# Prints the value of a key in the last line of JSON that has it.
value_of() { sed -n "s/.*\"$1\":\"\?\([^\",]*\).*/\1/p" | tail -n 1; }

# Runs a command in the background, as soon as a core is free.
start() {
  while (($(jobs -pr | wc -l) >= cores)); do wait -n || true; done
  "$@" </dev/null &
}

# Leaves NAME.db, which has no mismatch if the case passes. If the device failed, it leaves nothing.
diagnose() {
  local db status=0
  db=$scratch/$(basename "$1" .lw).db
  "$lanewise" run "$1" "${options[@]}" --db "$db" &>/dev/null || status=$?
  ((status != 1)) || "$lanewise" reduce 1 "${options[@]}" --time 10m --db "$db" &>/dev/null || true
  ((status > 1)) || mv "$db" "$causes/"
}

# Prints the name of each case that fails in a database, with its bug, or "-" if it has none.
bugs_of_cases() {
  ask "$1" "SELECT label, iif(established = '', '-', m.bug) FROM campaign c
    JOIN mismatch m ON m.id = (SELECT max(id) FROM mismatch WHERE campaign = c.id)
    JOIN bug b ON b.id = m.bug WHERE label GLOB 'run: *'" | sed 's|.*/||; s|\.lw | |' | sort
}

# Sets `names` to the cases that fail, `cause` to the first with each bug, and `excuse` for the rest.
list_causes() {
  local file name bug
  mkdir -p "$causes"
  for file in "${cases[@]}"; do
    [[ $(why_left_out "$file") || -e $causes/$(basename "$file" .lw).db ]] || start diagnose "$file"
  done
  wait
  "$lanewise" merge --db "$driver.db" "$causes"/*.db >/dev/null
  while read -r name bug; do
    names+=("$name")
    if [[ $bug == - ]]; then
      excuse[$name]='its case could not be diagnosed'
    elif [[ ${cause[$bug]-} ]]; then
      excuse[$name]="its cures do not tell it from ${cause[$bug]}, whose row stands for either"
    else
      cause[$bug]=$name
    fi
  done < <(bugs_of_cases "$driver.db")
  for file in "${cases[@]}"; do
    name=$(basename "$file" .lw)
    [[ $(why_left_out "$file") || -e $causes/$name.db ]] ||
      names+=("$name") excuse[$name]='its case could not be run'
  done
}

# Prints the bug of database $1 whose cures are sure to explain mismatch $3 of database $2. It gives
# up when SECONDS reaches `deadline`.
explaining() {
  local copy=$scratch/$BASHPID.db left=$((deadline - SECONDS)) id trials
  ((left > 0)) || return 0
  "$lanewise" merge --db "$copy" "$1" >/dev/null
  trials=$(ask "$2" "SELECT max(trials, 1) FROM mismatch WHERE id = $3")
  id=$("$lanewise" show --db "$2" --case "$3" |
    timeout "$left" "$lanewise" run - "${options[@]}" --trials "$trials" --db "$copy" --json 2>/dev/null |
    value_of id) || true
  ask "$copy" "SELECT bug FROM mismatch WHERE id = ${id:-0} AND proven"
  rm -f "$copy"*
}

# Prints the cause that explains the campaign's mismatch $1, and the rest of the arguments.
credit_hit() {
  local bug
  bug=$(explaining "$driver.db" "$campaign" "$1")
  [[ -z ${cause[${bug:--}]-} ]] || echo "${cause[$bug]} ${*:2}"
}

# The same for the example of bug $1, which is mismatch $2. An example may hold a cause and need more,
# so the bug must also explain that cause's case.
credit_example() {
  local bug example
  bug=$(explaining "$driver.db" "$campaign" "$2")
  [[ ${cause[${bug:--}]-} ]] || return 0
  example=$(ask "$driver.db" "SELECT example FROM bugs WHERE id = '$bug'")
  [[ $(explaining "$campaign" "$driver.db" "$example") != "$1" ]] || echo "${cause[$bug]} ${*:3}"
}

seconds_until() { echo "cast(86400 * (julianday($1) - julianday((SELECT started FROM campaign))) AS int)"; }

# For each of the campaign's bugs that has a cause, prints that, its first hit, when it was
# established, and its example.
credit_bugs() {
  local both=$driver-$seed.both name bug own uid id times deadline=$((SECONDS + 600))
  local -A joined=()
  "$lanewise" merge --db "$both" "$driver.db" "$campaign" >/dev/null
  while read -r name bug; do
    [[ ${excuse[$name]-} ]] || joined[$bug]+=${joined[$bug]+ }$name
  done < <(bugs_of_cases "$both")
  while read -r own uid id times; do
    bug=$(ask "$both" "SELECT bug FROM mismatch WHERE uid = $uid")
    case ${joined[$bug]-} in
    '' | *' '*) start credit_example "$own" "$id" "$times" ;;
    *) echo "${joined[$bug]} $times" ;;
    esac
  done < <(ask "$campaign" "
    SELECT b.id, e.uid, e.id, $(seconds_until '(SELECT min(first_seen) FROM mismatch
      WHERE bug = b.id AND proven OR id IN (e.id, e.original))') AS first, $(seconds_until bug.established), e.id
    FROM bugs b JOIN bug USING (id) JOIN mismatch e ON e.id = b.example
    WHERE b.established AND b.kind NOT IN ('unportable', 'hang')")
  wait
}

# Prints a cause and a time for the unexplained hits that have one. Those of no established bug go first.
credit_hits() {
  local id first deadline=$((SECONDS + ${BENCH_HITS:-40}))
  while ((SECONDS < deadline)) && read -r id first; do
    start credit_hit "$id" "$first"
  done < <(ask "$campaign" "
    SELECT m.id, $(seconds_until 'min(first_seen)') FROM mismatch m JOIN bug b ON b.id = bug
    WHERE original IS NULL AND NOT proven AND m.kind NOT IN ('unportable', 'hang')
    GROUP BY signature ORDER BY established != '', size")
  wait
}

# Runs the campaign of `seed` if it is not kept, and adds to `rows` and `totals`.
credit() {
  local campaign=$kept/$driver-$seed.db name first established others
  local -A hit=() told=()
  [[ -e $campaign ]] ||
    "$lanewise" fuzz "${options[@]}" "${limits[@]}" --no-builtin-known --seed "$seed" \
      --time "${BENCH_TIME:-5m}" ${BENCH_JOBS:+--jobs "$BENCH_JOBS"} --db "$campaign" &>log ||
    { tail -n 5 log && exit 1; } # which may have been a hang, so nothing more runs on the device
  credit_bugs >credits
  mapfile -t others < <("$lanewise" query --db "$campaign" --csv "SELECT id || '  ' || title FROM bugs
    WHERE established AND kind NOT IN ('unportable', 'hang')
      AND example NOT IN ($(cut -d ' ' -f 4 credits | paste -sd ,))" | tail -n +2 | tr -d '\r"')
  (($(cut -d ' ' -f 1 credits | sort -u | wc -l) == ${#cause[@]})) || credit_hits >>credits
  while read -r name first established _; do
    ((${hit[$name]-first + 1} <= first)) || hit[$name]=$first
    [[ -z $established ]] || ((${told[$name]-established + 1} <= established)) || told[$name]=$established
  done <credits
  for name in "${cause[@]}"; do
    rows[$name]+=$(printf '%6s %5s' "${hit[$name]--}" "${told[$name]--}")
  done
  totals+=("$driver, seed $seed: $(ask "$campaign" 'SELECT attempts FROM campaigns') kernels; of \
${#names[@]} causes, ${#hit[@]} were hit and ${#told[@]} told apart; \
$(($(awk 'NF > 2' credits | wc -l) - ${#told[@]})) bugs repeat a cause, and ${#others[@]} are joined with none"
    "${others[@]/#/  }")
}

measure() {
  local driver=$1 causes=$kept/$1-causes seed name file names=() totals=()
  local -A cause=() excuse=() rows=()
  choose "$driver"
  if ! "$lanewise" emit "$findings/../bench/scatter.case" "${options[@]:0:2}" &>/dev/null; then
    echo "skipped $driver: there is no such device"
    return
  fi
  list_causes
  for seed in "${seeds[@]}"; do credit; done

  echo "$driver: seconds until each cause was first hit, and until it was told apart, with seeds ${seeds[*]}"
  for name in "${names[@]}"; do
    printf '  %-44s%s\n' "$name" "${rows[$name]-}${excuse[$name]+  no credit: ${excuse[$name]}}"
  done
  for file in "${cases[@]}"; do
    name=$(basename "$file" .lw)
    [[ " ${names[*]} " == *" $name "* ]] ||
      printf '  %-44s  left out: %s\n' "$name" "$(why_left_out "$file" | grep . || echo 'it passes here')"
  done
  ((${#totals[@]} == 0)) || printf '%s\n' "${totals[@]}"
}

for driver; do (measure "$driver"); done
