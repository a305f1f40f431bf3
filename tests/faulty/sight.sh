#!/bin/bash
# Shows that campaigns are not blind: for each fault of faults.def, or each one named, fuzzes the
# faulty driver until it stores a wrong result of that operation which the real driver gets right.
# Faults joined by '+' are planted together. The drivers are found as in tests/support/drivers.c.
#
# Usage: sight.sh BUILD_FOLDER [FAULT...]
set -euo pipefail

readonly ROUNDS=100 KERNELS=6
build=$(realpath "$1")
table=$(realpath "$(dirname "$0")/faults.def")
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each fault's name, driver and operation.
list_faults() {
  sed -n 's/^FAULT("\([^"]*\)", \([A-Z_]*\), "\([^"]*\)".*/\1 \2 \3/p' "$table"
}

# Whether the database holds a wrong result of the operation that needs the fault.
has_planted_result() {
  local db=$1 op=$2 ids answers
  ids=$("$build/lanewise" query --db "$db" --csv \
    "SELECT id FROM mismatches WHERE kind = 'wrong' AND op = '$op'" | tail -n +2 | tr -d '\r')
  for id in $ids; do
    answers=$("$build/lanewise" replay --db "$db" --json --device opencl "$id" || true)
    [[ $answers == *'"reproduced":false'* ]] && return
  done
  return 1
}

look_for() {
  local faults=$1 driver op
  read -r _ driver op < <(list_faults | grep "^${faults%%+*} ")
  case $driver in
  DEBIAN_POCL) export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd ;;
  INTEL_CPU) export OCL_ICD_VENDORS=$LANEWISE_TEST_DRIVERS/intel/etc/OpenCL/vendors ;;
  esac
  for seed in $(seq $ROUNDS); do
    rm -f "$scratch"/*
    OPENCL_LAYERS=$build/tests/faulty/layer.so OPENCL_FAULTS=${faults//+/ } \
      "$build/lanewise" fuzz --db "$scratch/db" --device opencl --only "$op" --seed "$seed" \
      --kernels $KERNELS --jobs 1 --no-reduce >"$scratch/log" 2>&1 || {
      cat "$scratch/log"
      exit 1
    }
    if has_planted_result "$scratch/db" "$op"; then
      echo "$faults: found within $((seed * KERNELS)) kernels"
      return
    fi
  done
  echo "$faults: MISSED in $((ROUNDS * KERNELS)) kernels"
  status=1
}

status=0
# shellcheck disable=SC2046 # a fault's name is one word
[ $# -gt 0 ] || set -- $(list_faults | cut -d' ' -f1)
for faults in "$@"; do
  look_for "$faults"
done
exit $status
