#!/bin/bash
# Shows, on the real faults of PoCL 7.1 and Intel's CPU runtime, what a campaign leaves for its owner:
# the list of bugs, the size of the reduced cases, and what each bug's reproducer does on each driver.
# It fails if a reproducer does not build, or does not fail on its own driver although its
# mismatch failed there when it was run alone.
#
# Usage: real_faults.sh BUILD [TIME [FOLDER]]
# The two campaigns run side by side for TIME (10m). Their databases are kept in FOLDER, and one that
# is already there is only summed up.
set -euo pipefail
time=${2:-10m}
kept=${3:+$(realpath "$3")}
# shellcheck source=tests/campaigns/common.sh
source "$(dirname "$0")/common.sh"
kept=${kept:-$scratch}

on() {
  local vendors=${LANEWISE_TEST_DRIVERS:?set this as .ci/run does}/$1/etc/OpenCL/vendors
  [[ $1 == debian ]] && vendors=/etc/OpenCL/vendors/pocl.icd
  OCL_ICD_VENDORS=$vendors "${@:2}"
}

median() { sort -n | awk '{ all[NR] = $1 } END { print all[int(NR / 2) + 1] }'; }

# Every statement of a case but `observe`, and those that only close a block or open an arm.
count_steps() {
  grep -Ecv '^(lanewise|dialect|group|groups|launches|width|optimise|in|uniform|shared|global|device) |^    [-0-9tf]|^ *(observe |[}]|case |default:)'
}

sum_up_sizes() {
  local db=$1 id
  for id in $(ask "$db" 'SELECT id FROM mismatches WHERE original IS NOT NULL'); do
    lanewise repro "$id" --db "$db" --out "size/$id" >/dev/null
    echo "$(count_steps <"size/$id/case.lw") $(wc -l <"size/$id/kernel.cl")"
  done >sizes
  echo "$(wc -l <sizes) reduced cases; medians: $(cut -d' ' -f1 sizes | median) steps," \
    "$(cut -d' ' -f2 sizes | median) lines of source," \
    "$(ask "$db" 'SELECT round(seconds, 1) FROM details WHERE seconds > 0' | median) s"
  rm -rf size
}

answer_on() {
  local said status=0
  said=$(on "$1" make -s -C "$2" run 2>&1) || status=$?
  grep -Eo '^(PASS|FAIL|NOT APPLICABLE|CANNOT RUN)' <<<"$said" || { ((status)) && echo FAIL; }
}

try_reproducers() {
  local own=$1 db=$2 bug driver answer failures
  for bug in $(ask "$db" 'SELECT id FROM bugs ORDER BY title'); do
    lanewise repro "$bug" --db "$db" --out "$own/$bug" >/dev/null 2>&1
    make -s -C "$own/$bug" || fail "the reproducer of $bug does not build"
    failures=$(ask "$db" "SELECT failures FROM bugs b JOIN mismatches m ON m.id = example WHERE b.id = '$bug'")
    printf '%s' "$bug"
    for driver in pocl7 intel debian; do
      answer=$(answer_on "$driver" "$own/$bug")
      printf '  %s: %-14s' "$driver" "$answer"
      [[ $driver != "$own" || $answer == FAIL || $failures == 0 ]] || missed+=" $bug"
    done
    [[ $failures == 0 ]] && echo ' (it never failed alone)' || echo
  done
}

campaigns=()
for driver in pocl7 intel; do
  [[ -e $kept/$driver.db ]] ||
    on "$driver" lanewise fuzz --time "$time" --jobs 1 --db "$kept/$driver.db" &>"$driver.log" &
  campaigns+=($!)
done
for campaign in "${campaigns[@]}"; do
  wait "$campaign" || fail "a campaign ended with status $?: $(tail -n 5 ./*.log)"
done

missed=
for driver in pocl7 intel; do
  db=$kept/$driver.db
  echo "== $driver"
  lanewise query --db "$db" 'SELECT seed, kernels, round(seconds) AS seconds FROM campaigns'
  lanewise query --db "$db" 'SELECT id, hits, reduced, title FROM bugs ORDER BY title'
  sum_up_sizes "$db"
  try_reproducers "$driver" "$db"
done
[[ -z $missed ]] || fail "these do not fail on their own driver:$missed"
