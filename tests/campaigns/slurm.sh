#!/bin/bash
# Starts a private Slurm on loopback, runs a campaign as four shards, requeues one while it runs,
# and compares the merged database with that of the same campaign unsharded. Then it loses a shard.
# Run it as root with slurm-wlm, munge and iproute2 installed: make check-slurm
set -euo pipefail
# shellcheck source=tests/campaigns/common.sh
source "$(dirname "$0")/common.sh"
cp "$source_tree/cli/lanewise-slurm" bin/
plant 'sum-inactive-lane max-signed sum-high-half'
campaign=(--device opencl --seed 5 --kernels "${KERNELS:-96}" --jobs 1 --no-reduce)

wait_until() {
  for _ in $(seq 1200); do
    "$@" &>/dev/null && return
    sleep 0.5
  done
  fail "timed out waiting for: $*"
}

queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }
has_progress() { (($(ask "$1" 'SELECT kernels FROM campaigns') > 0)); }
port_is_free() { [[ -z $(ss -Hltn "sport = :$1") ]]; }

start_slurm() {
  local port=$((20000 + RANDOM % 10000))
  until port_is_free $port && port_is_free $((port + 1)); do port=$((port + 2)); done
  chmod 755 .
  mkdir state spool
  export SLURM_CONF=$PWD/slurm.conf
  cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket,cred_expire=5
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=n1 Default=YES
END
  mungekey --create --keyfile=munge.key
  munged --foreground --socket="$PWD/munge.socket" --key-file=munge.key --pid-file=munged.pid \
    --seed-file=munged.seed 2>munged.log &
  wait_until test -S munge.socket
  slurmctld -D &>slurmctld.log &
  slurmd -D -N n1 &>slurmd.log &
  before_exit() { scancel --partition=all && wait_until queue_is_empty; }
  wait_until node_is_idle
  [[ $(ss -Hltn "sport = :$port or sport = :$((port + 1))" | awk '{ print $4 }' | sort | xargs) == \
    "127.0.0.1:$port 127.0.0.1:$((port + 1))" ]] || fail "Slurm listens beyond loopback"
}

submit() { lanewise-slurm --json --shards 4 "$@" | sed 's/.*"array":\([0-9]*\).*/\1/'; }

start_slurm
array=$(submit --out 'night 1%' -- "${campaign[@]}")
wait_until has_progress "night 1%/shard-$array-1.db"
scontrol requeue "${array}_1"
wait_until queue_is_empty
grep -q 'Stopped early' "night 1%/shard-$array-1.log" || fail "shard 1 ended before its requeue"
grep 'resuming campaign 1' "night 1%/shard-$array-1.log" || fail "shard 1 did not resume"
[[ -s 'night 1%/report.html' ]] || fail "there is no report"

lanewise fuzz "${campaign[@]}" --db whole.db &>whole.log
[[ $(ask whole.db 'SELECT count(*) FROM bugs') != 0 ]] || fail "the planted fault was not found"
same_campaign whole.db 'night 1%/lanewise.db'
[[ $(ask 'night 1%/lanewise.db' "SELECT count(*) FROM shards WHERE state = 'finished'") == 4 ]] ||
  fail "not all four shards finished"

# With no --seed the shards must agree on one, and a shard that never runs must not stop the report.
array=$(submit --out lost --sbatch-shard --hold -- --device opencl --kernels 8 --no-reduce)
scancel "${array}_2"
scontrol release "${array}_0,${array}_1,${array}_3"
wait_until queue_is_empty
states=$(ask lost/lanewise.db 'SELECT state FROM shards ORDER BY shard' | xargs)
[[ $states == 'finished finished missing finished' ]] || fail "the shards are: $states"
grep -q missing lost/report.html || fail "the report does not name the lost shard"
echo "passed in $SECONDS s"
