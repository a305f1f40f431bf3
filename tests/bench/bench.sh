#!/bin/bash
# Prints each figure of docs/speed.md beside its baseline, and says what it skips and why.
# Usage: bench.sh BUILD [PART]...    The parts are simulator, executor, scaling, judge, intel, campaign
# and causes, which causes.sh describes.
# It needs only this folder, and lanewise, tests/bench/rates and tests/bench/floor under BUILD.
# BENCH_DEVICE, BENCH_SEED, BENCH_TIME, BENCH_JOBS and BENCH_FLOOR_KERNELS change the campaign. Its
# database and its log are always kept: in the folder BENCH_KEEP, or else in a new one under BUILD.
set -euo pipefail
export LC_ALL=C
here=$(realpath "$(dirname "$0")")
build=$(realpath "${1:?give the build folder}")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
seed=${BENCH_SEED:-2029}
core=$(taskset -cp $$ | sed 's/.*[ ,-]//')

skip() { echo "skipped $1"; }

# Prints an arithmetic expression in a format.
say() { awk "BEGIN { printf \"$1\n\", $2 }"; }

ask() { "$build/lanewise" query --db "$1.db" --csv "$2" | tail -n +2 | tr -d '\r' | tr , ' '; }

has_device() { "$build/lanewise" emit "$here/scatter.case" --device "$1" &>/dev/null; }

# Runs a campaign, the command after NAME, into NAME.db and NAME.log, and sets the figures that
# `describe` prints. If it fails, which may be for a hang, nothing more is run.
measure() {
  local name=$1 TIMEFORMAT='%U %S' user system
  shift
  if ! { time "$@" --seed "$seed" --db "$name.db" &>"$name.log"; } 2>"$scratch/time"; then
    cat "$name.log" && exit 1
  fi
  read -r user system <"$scratch/time"
  cpu=$(say %.1f "$user + $system")
  read -r kernels seconds steps lanes < <(ask "$name" \
    'SELECT kernels, seconds, steps, lanes FROM campaigns')
}

describe() {
  ask "$1" 'SELECT device, driver FROM campaigns'
  say '%d kernels in %.1f s, using %.1f s of CPU' "$kernels, $seconds, $cpu"
  say 'the mean kernel: %.1f collective or memory steps, %.0f lanes' \
    "$steps / $kernels, $lanes / $kernels"
  ask "$1" "SELECT printf('%s %.1f%%', op, 100.0 * sum(steps) / (SELECT sum(steps) FROM coverage))
    FROM coverage GROUP BY op ORDER BY sum(steps) DESC" | tr -d '"' | paste -sd, | sed 's/,/, /g' |
    fold -sw 100
}

simulator() {
  local own native pocl=/etc/OpenCL/vendors/pocl.icd
  own=$("$build/tests/bench/rates" case "$here/scatter.case")
  echo "lanewise, with all its checks: $own lane results a CPU second"
  if ! "${CC:-cc}" -O2 -o "$scratch/scatter_rate" "$here/scatter_rate.c" -lOpenCL 2>/dev/null; then
    skip "both baselines: scatter_rate.c needs a C compiler, and OpenCL's headers and loader"
    return
  fi
  if native=$(OCL_ICD_VENDORS=$pocl POCL_MAX_PTHREAD_COUNT=1 "$scratch/scatter_rate" 65536); then
    say "PoCL: $native, which is %.1f times as fast" "$native / $own"
  else
    skip "PoCL: $pocl gives no device"
  fi
  if command -v oclgrind >/dev/null; then
    native=$(oclgrind --data-races "$scratch/scatter_rate" 64)
    say "oclgrind --data-races: $native; lanewise is %.0f times as fast" \
      "$own / $native"
  else
    skip 'oclgrind: it is not installed'
  fi
}

# The same kernel as OpenCL C. The time is that of the whole command, clang's included.
executor() {
  local groups=8000 TIMEFORMAT='%U %S' user system runs results native
  sed -n 's/^ *"\(.*\)\\n";\?$/\1/p' "$here/scatter_rate.c" >"$scratch/scatter.cl"
  { time "$build/lanewise" check "$scratch/scatter.cl" --group 128 --groups $groups --width 32 \
    --arg "u32[$((128 * groups))]~0..4294967295" --arg "u32[$((128 * groups))]=0" \
    --save "$scratch/saved" >"$scratch/log"; } 2>"$scratch/time"
  read -r user system < <(tail -n 1 "$scratch/time")
  runs=$(sed -n 's/.* in \([0-9]*\) runs\? and .*/\1/p' "$scratch/log")
  results=$(tail -c $((4 * 128 * groups)) "$scratch/saved/1.npy" | od -An -v -tu4 -w4 |
    awk '{ sum += $1 } END { print sum }')
  results=$(say %.3g "$results * $runs / ($user + $system)")
  echo "lanewise check: $results lane results a CPU second"
  if ! command -v oclgrind >/dev/null ||
    ! "${CC:-cc}" -O2 -o "$scratch/scatter_rate" "$here/scatter_rate.c" -lOpenCL 2>/dev/null; then
    skip "oclgrind: it is not installed, or scatter_rate.c does not compile"
    return
  fi
  native=$(oclgrind --data-races --num-threads 1 "$scratch/scatter_rate" 64)
  say "oclgrind --data-races: $native; lanewise is %.0f times as fast" "$results / $native"
}

scaling() { "$build/tests/bench/rates" scaling; }

judge() { "$build/tests/bench/rates" generated 200; }

# The conformance suite's figures are not from this run: docs/speed.md says where they are from.
intel() {
  if [[ -z ${OCL_ICD_VENDORS-} && ${LANEWISE_TEST_DRIVERS-} ]]; then
    local -x OCL_ICD_VENDORS=$LANEWISE_TEST_DRIVERS/intel/etc/OpenCL/vendors
  fi
  if ! has_device opencl:intel; then
    skip "Intel's CPU runtime: there is no device opencl:intel; set LANEWISE_TEST_DRIVERS"
    return
  fi
  measure "$scratch/intel" taskset -c "$core" "$build/lanewise" fuzz --device opencl:intel --jobs 1 \
    --time 53s --no-reduce
  describe "$scratch/intel"
  say "%.1f kernels a CPU second, against the conformance suite's %.1f" "$kernels / $cpu, 621 / 53"
}

# It is the campaign that causes.sh would run, and with BENCH_KEEP that script goes on to use it.
campaign() {
  local device=${BENCH_DEVICE:-cuda:0} cores=${BENCH_JOBS:-$(nproc)} name floor
  if ! has_device "$device"; then
    skip "the GPU's campaign: there is no device $device"
    return
  fi
  name=${BENCH_KEEP:-$(mktemp -d "$build/bench.XXXXXX")}/${device%%:*}-$seed
  if [[ -e $name.db ]]; then
    echo "$name.db exists, but the campaign must start with an empty database" >&2 && exit 2
  fi
  mkdir -p "$(dirname "$name")"
  echo "its database is $name.db"
  measure "$name" "$build/lanewise" fuzz --device "$device" --time "${BENCH_TIME:-5m}" --timeout 3 \
    --no-builtin-known --stop-at-hang ${BENCH_JOBS:+--jobs "$cores"}
  describe "$name"
  floor=$("$build/tests/bench/floor" "$build/lanewise" "$device" "$name.db" \
    "${BENCH_FLOOR_KERNELS:-16000}" "$cores")
  say "%.1f kernels a second, %.1f%% of the $floor of compiling alone" \
    "$kernels / $seconds, 100 * $kernels / $seconds / $floor"
  echo "the jobs' time: $(tr -s '\n ' ' ' <"$name.log" | grep -o '[0-9]*% compiling.*% diagnosing')"
  say "a kernel's share of $cores cores: %.1f ms compiling, %.1f ms of other work, %.1f ms idle" \
    "1e3 * $cores / $floor, 1e3 * ($cpu / $kernels - $cores / $floor), \
     1e3 * ($cores * $seconds - $cpu) / $kernels"
}

causes() { "$here/causes.sh" "$build"; }

(($#)) || set -- simulator executor scaling judge intel campaign causes
echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores"
for part; do
  case $part in
  simulator | executor | scaling | judge | intel | campaign | causes)
    printf '\n== %s\n' "$part" && "$part"
    ;;
  *) echo "there is no part '$part'" >&2 && exit 2 ;;
  esac
done
