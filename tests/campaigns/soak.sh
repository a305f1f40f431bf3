#!/bin/bash
# A long campaign on a faulty CPU driver: memory must be flat after warm-up, and the database must
# grow with signatures, not with hits. make check-soak [MINUTES=30] [JOBS=1]
set -euo pipefail
# shellcheck source=tests/campaigns/common.sh
source "$(dirname "$0")/common.sh"
plant 'sum-inactive-lane max-signed sum-high-half leak=1'
minutes=${MINUTES:-30}

# KiB that the processes hold for themselves.
private_memory() {
  for pid; do cat "/proc/$pid/status" 2>/dev/null || true; done |
    awk '/^RssAnon:/ { sum += $2 } END { print sum + 0 }'
}

lanewise fuzz --device opencl --seed 1 --time "${minutes}m" --jobs "${JOBS:-1}" --only reduce \
  >summary 2>log &
campaign=$!
echo 'seconds kernels hits signatures mismatches main_KiB workers_KiB database_KiB' | tee samples
for _ in $(seq 29); do
  sleep $((2 * minutes))
  mapfile -t workers < <(pgrep --parent $campaign)
  counts=$(ask lanewise.db 'SELECT kernels, (SELECT total(hits) FROM bugs),
    (SELECT count(*) FROM signatures), (SELECT count(*) FROM mismatches WHERE original IS NULL)
    FROM campaigns' | tr , ' ')
  size=$(ask lanewise.db 'SELECT page_count * page_size / 1024 FROM pragma_page_count, pragma_page_size')
  echo "$SECONDS $counts $(private_memory $campaign) $(private_memory "${workers[@]}") $size"
done | tee -a samples
wait $campaign
cat summary

# The first third is the warm-up. A sample catches a process anywhere in a batch, so peaks are compared.
awk '
  NR == 11 { hits = $3; mismatches = $5; size = $8 }
  NR > 1 && NR <= 16 { if ($6 > main) main = $6; if ($7 > workers) workers = $7 }
  NR > 16 { if ($6 > late_main) late_main = $6; if ($7 > late_workers) late_workers = $7 }
  END {
    printf "peak KiB in each half: main %d, %d; workers %d, %d\n", main, late_main, workers, late_workers
    printf "after warm-up: %d more hits, %d more mismatches, %d more KiB\n", $3 - hits, $5 - mismatches, $8 - size
    if (late_main > main * 1.25 + 16384 || late_workers > workers * 1.5) { print "failed: memory grows"; exit 1 }
    if ($5 > 3 * $4 || $5 - mismatches >= $3 - hits) { print "failed: the database grows with hits"; exit 1 }
  }' samples
