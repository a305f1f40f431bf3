#!/bin/bash
# Kills a campaign at 50 random moments, resuming it each time. After each, the database must be
# whole and hold all that was reported, and no worker may live on. In the end the campaign must
# equal one that was left alone. make check-kill [KERNELS=320] [LATEST_MS=5000]
set -euo pipefail
# shellcheck source=tests/campaigns/common.sh
source "$(dirname "$0")/common.sh"
plant 'sum-inactive-lane max-signed sum-high-half'
campaign=(fuzz --device opencl --seed 3 --kernels "${KERNELS:-320}" --jobs "${JOBS:-2}" --only reduce --no-reduce)
export TMPDIR=$scratch/tmp
mkdir tmp
RANDOM=1

workers_are_gone() {
  for _ in $(seq 200); do
    pgrep --full "^lanewise worker $TMPDIR/" >/dev/null || return 0
    sleep 0.05
  done
  return 1
}

kernels=0
for round in $(seq 50); do
  lanewise "${campaign[@]}" --resume &>log &
  sleep "$((RANDOM % ${LATEST_MS:-5000}))e-3"
  kill -KILL $! 2>/dev/null || true
  wait $! 2>/dev/null || (($? == 137)) || fail "round $round: $(cat log)"
  workers_are_gone || fail "round $round: a worker lives on"
  grep -q 'campaign 1 ' log || continue

  [[ $(ask lanewise.db 'SELECT * FROM pragma_integrity_check') == ok ]] || fail "round $round: damaged"
  earlier=$kernels
  kernels=$(ask lanewise.db 'SELECT kernels FROM campaigns')
  shown=$(sed -n 's/^[0-9:]*  \([0-9]*\) kernels.*/\1/p' log | tail -1)
  ((kernels >= earlier && kernels >= ${shown:-0})) || fail "round $round: kernels were lost"
  while read -r id; do
    lanewise show "$id" >/dev/null || fail "round $round: mismatch $id was lost"
  done < <(sed -n 's/.*: mismatch \([0-9]*\) .*/\1/p' log)
done
echo "$kernels kernels were done between the kills"

lanewise "${campaign[@]}" --resume &>log || fail "$(cat log)"
lanewise "${campaign[@]}" --db calm.db &>log || fail "$(cat log)"
[[ $(ask lanewise.db 'SELECT count(*) FROM campaigns') == 1 ]] || fail "a new campaign was begun"
same_campaign calm.db lanewise.db
