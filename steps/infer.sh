#!/usr/bin/env bash
# Diarize a data directory or a simulated set: DIR/posteriors/*.h5, then DIR/rttm.
#
# Usage: steps/infer.sh [options] MODEL DATA DIR
#  e.g.: steps/infer.sh --nj 8 exp/cb/final.safetensors data/test exp/cb/test
#
# MODEL may be "bundled". DATA needs only a wav.scp.
#   --threshold P, --median N   in place of the model's own
#   --device D                  cpu; cuda, which asks the launcher for a GPU a job; or auto (default):
#                               a GPU only for a single job, or if --cmd asks for GPUs
#   --nj N, --cmd CMD           jobs (2), and the launcher
set -euo pipefail

threshold=
median=
device=auto
nj=2
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 3)) || usage_error
model=$1 data=$2 dir=$3
[[ ! -e $dir/wav.scp && ! -e $dir/reco2dur ]] ||
  die "$dir: is a data directory, whose rttm would be lost; name a new folder"

limit_jobs "$data"
asks_for_gpu='--gpu[ =]+[1-9]'
case $device in
  cpu) ;;
  cuda) [[ $cmd =~ $asks_for_gpu ]] || launcher+=(--gpu 1) ;;
  auto) if [[ $cmd =~ $asks_for_gpu ]]; then device=cuda; elif ((nj > 1)); then device=cpu; fi ;;
  *) die "--device $device: choose auto, cpu or cuda" ;;
esac

hold posteriors "$dir" --log log/infer --model "$model" --input "data=$data"
if $has_work; then
  "${launcher[@]}" "JOB=1:$nj" "$dir/log/infer.JOB.log" \
    eend infer --device "$device" --resume --job "JOB/$nj" -- "$model" "$data" "$dir/posteriors"
fi
if ! checking_only || [[ ! -f $dir/rttm ]]; then
  eend decode ${threshold:+"--threshold=$threshold"} ${median:+"--median=$median"} \
    -- "$model" "$dir/posteriors" "$dir/rttm"
fi
end_step
