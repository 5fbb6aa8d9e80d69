#!/usr/bin/env bash
# Everything that needs a GPU, in at most four minutes: the CUDA tests, and the rows gpu_step,
# gpu_epoch and gpu_diarize. They start together, so that their compiling overlaps; each row is
# then timed alone. A part that fails or runs out of time stops no other.
#
# Usage: tests/on_gpu.sh [options of the benchmark]
#  e.g.: EEND_PEERS_PYTHON=python3 tests/on_gpu.sh    # ESPnet is already installed there
#
# EEND_GPU_LIMIT_S replaces the limit of 230 s; the tests get two thirds of it.
set -euo pipefail

cd "$(dirname "$0")/.."
# shellcheck source=utils/env.sh
. utils/env.sh
limit_s=${EEND_GPU_LIMIT_S:-230}
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
export PYTHONUNBUFFERED=1

# part NAME SECONDS COMMAND...: mark each line with the part and the time, and note how it ended.
part() {
  local name=$1 status=0
  timeout --kill-after=3 "${@:2}" 2>&1 | while IFS= read -r line; do
    # Leave out empty lines, and pytest's announcement of each test that it starts.
    [[ -z $line || $line == tests/*::*' ' ]] || printf '[%3d s %s] %s\n' "$SECONDS" "$name" "$line"
  done || status=$?
  case $status in
    0) echo "$name: done after $SECONDS s" ;;
    124 | 137) echo "$name: FAILED: out of time after $SECONDS s" ;;
    *) echo "$name: FAILED with status $status after $SECONDS s" ;;
  esac >>"$scratch/endings"
}

mapfile -t test_files < <(grep -rl --include='test_*.py' 'mark\.cuda' tests)
OMP_NUM_THREADS=1 part tests $((limit_s * 2 / 3)) flock --shared "$scratch/busy" \
  python3 -m pytest -m cuda --verbose --tb=short --numprocesses=auto --maxprocesses=6 \
  --maxschedchunk=1 --continue-on-collection-errors "${test_files[@]}" &
for row in gpu_step gpu_epoch gpu_diarize; do
  part "$row" "$limit_s" benchmarks/run.sh --share "$scratch" "$@" "$row" &
done
wait

echo
sort "$scratch/endings"
! grep -q FAILED "$scratch/endings"
