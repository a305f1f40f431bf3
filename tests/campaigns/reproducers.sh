#!/bin/bash
# Writes the reproducer of each case of the regression set whose driver is here, and shows that it
# fails there, and that its twin passes or it passes on another driver. The hangs of a GPU are left
# out. It fails if one does not, or if the programs miss a goal: a median of 60 lines for CUDA and
# 120 for OpenCL, and plain CUDA C++ for all PTX findings but two.
#
# Usage: reproducers.sh BUILD [PATTERN [FOLDER]]
# PATTERN chooses cases by name, as in 'nvidia-*'. FOLDER keeps the reproducers. JOBS run at once.
# With SCRIPTS=1 they are Amber scripts and piglit tests, and AMBER and TESTER may name those tools.
set -euo pipefail
shopt -s extglob
build=$(realpath "${1:?give the build folder}")
findings=${FINDINGS:-$(realpath "$(dirname "$0")/../findings")}
drivers=${LANEWISE_TEST_DRIVERS-}
if [[ ${3-} ]]; then
  mkdir -p "$3" && cd "$3"
else
  scratch=$(mktemp -d) && cd "$scratch"
  trap 'rm -rf "$scratch"' EXIT
fi

# Runs a command with one driver chosen.
with() {
  case $1 in
  intel) OCL_ICD_VENDORS=$drivers/intel/etc/OpenCL/vendors "${@:2}" ;;
  pocl7) OCL_ICD_VENDORS=$drivers/pocl7/etc/OpenCL/vendors "${@:2}" ;;
  lavapipe) VK_ICD_FILENAMES=$(echo "$drivers"/lavapipe/share/vulkan/icd.d/lvp_icd*) "${@:2}" ;;
  lavapipe512) LP_NATIVE_VECTOR_WIDTH=512 with lavapipe "${@:2}" ;;
  lavapipe22) VK_ICD_FILENAMES=$(echo /usr/share/vulkan/icd.d/lvp_icd*) "${@:2}" ;;
  *) "${@:2}" ;;
  esac
}

# Prints a case's device, its driver, and another driver that should pass.
setting_of() {
  case $1 in
  intel-sycl-*) echo sycl system ;;
  intel-*) echo opencl intel pocl7 ;;
  pocl7-*) echo opencl pocl7 intel ;;
  lavapipe22-*) echo vulkan:llvmpipe lavapipe22 lavapipe ;;
  lavapipe-wide-*) echo vulkan:llvmpipe lavapipe512 lavapipe ;;
  lavapipe-*) echo vulkan:llvmpipe lavapipe ;;
  nvidia-ptx-*) echo cuda system ;;
  nvidia-vulkan-*) echo vulkan:nvidia system lavapipe ;;
  nvidia-wgsl-* | naga-*) echo wgsl:nvidia system lavapipe ;;
  nvrtc-*) echo nvrtc system ;;
  triton-*) echo gluon system ;;
  rusticl-*) echo opencl:rusticl system intel ;;
  swiftshader-*) echo vulkan:swiftshader system lavapipe ;;
  esac
}

form_of() {
  if ! grep -q '"rewritten":true' "$1.json"; then
    echo stored
  elif grep -qw asm "$1"/repro.*; then
    echo inline-ptx
  elif [[ ! -e $1/repro.cu ]]; then
    echo plain
  else
    compute-sanitizer --print-limit 1 "$1/repro" &>"$1.sanitizer" || true
    grep -q 'Device not supported' "$1.sanitizer" && echo "$1: compute-sanitizer cannot check this GPU" >&2
    grep -Eq 'ERROR SUMMARY: 0|Device not supported' "$1.sanitizer" && echo plain || echo unclean
  fi
}

# piglit gives status 0 for a test that it skips.
passes_with() {
  with "$1" make -s -C "$2" "$3" &>"$2.$1.$3"
}

# Prints a row: the case, its stack, the kernel's form, the lines of the program and its Makefile,
# whether it fails, and what passes.
try_case() {
  local name=$1 device own other status=0 fails=fails passes=nothing format=program
  read -r device own other < <(setting_of "$name")
  case ${SCRIPTS:+$device} in
  vulkan*) format=amber ;;
  opencl*) format=piglit ;;
  ?*) return ;;
  esac
  with "$own" "$build/lanewise" run "$findings/$name.lw" --device "$device" --db "$name.db" &>"$name.log" || status=$?
  if [[ $status != 1 ]]; then
    echo "$name is left out: $( ((status)) && echo "its driver is not here" || echo "it passes here")" >&2
    return
  fi
  with "$own" "$build/lanewise" repro 1 --db "$name.db" --out "$name" --format $format --json >"$name.json" 2>>"$name.log" ||
    { echo "$name ${device%:*} none 0 REFUSED nothing" >"$name.row" && return; }
  local lines
  lines=$(cat "$name"/repro.* "$name/Makefile" | wc -l)
  [[ $format == program ]] || lines=$(cat "$name"/repro.* | wc -l) # a script is filed alone
  make -s -C "$name" &>>"$name.log" || fails=unbuilt
  if with "$own" make -s -C "$name" run &>"$name.run" || grep -Eq '^(CANNOT RUN|NOT APPLICABLE|UNDECIDED|Unable to find Vulkan)|Error 127' "$name.run"; then
    fails=DOES-NOT-FAIL
  fi
  if passes_with "$own" "$name" twin; then
    passes=twin
  elif [[ $other ]] && passes_with "$other" "$name" run; then
    passes=$other
  fi
  echo "$name ${device%:*} $(form_of "$name") $lines $fails $passes" >"$name.row"
}

for file in "$findings"/${2:-*}.lw; do
  while (($(jobs -r | wc -l) >= ${JOBS:-1})); do wait -n; done
  try_case "$(basename "$file" .lw)" &
done
wait
cat ./*.row | tee rows

median() {
  awk -v stacks="$1" '$2 ~ stacks { print $4 }' rows | sort -n | awk '{ all[NR] = $1 } END { print all[int(NR / 2) + 1] + 0 }'
}
cuda=$(median '^(cuda|nvrtc)$') opencl=$(median opencl)
ptx=$(grep -c ^nvidia-ptx rows || true) plain=$(grep -c '^nvidia-ptx.* plain ' rows || true)
echo "median lines: $cuda for CUDA, $opencl for OpenCL, $(median vulkan) for Vulkan; $plain of $ptx PTX findings are plain CUDA C++"
if grep -v ' fails ' rows || grep ' nothing$' rows; then
  echo "failed: the reproducers above do not fail, or nothing passes beside them" >&2
  exit 1
fi
[[ -z ${SCRIPTS-} ]] || (($(median vulkan) <= 60))
((cuda <= 60 && opencl <= 120 && ptx - plain <= 2))
