#!/usr/bin/env bash
# Choose the threshold and the median filter on validation data, and write the model with them.
#
# Usage: steps/tune.sh [options] MODEL VALIDATION_DATA DIR TUNED_MODEL
#  e.g.: steps/tune.sh exp/cb/adapted.safetensors data/dev exp/cb/dev exp/cb/final.safetensors
#
#   --collar S          of the DER that is minimised (0.25)
#   --half true         store the weights in 16 bits, which halves the file
#   --device D          as for steps/infer.sh
#   --nj N, --cmd CMD   jobs (2), and the launcher
set -euo pipefail

collar=0.25
half=false
device=auto
nj=2
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 4)) || usage_error
model=$1 data=$2 dir=$3 tuned=$4

options=("--collar=$collar")
if $half; then options+=(--half); fi
begin_step model "$tuned" "--log=$(absolute_path "$dir")/log/tune" --model "$model" \
  --input "data=$data" --value "options=${options[*]}"
"$(dirname "$0")/infer.sh" --device "$device" --nj "$nj" --cmd "$cmd" -- "$model" "$data" "$dir"
"${launcher[@]}" "$dir/log/tune.log" eend tune "${options[@]}" -- "$model" "$data" "$dir/posteriors" "$tuned"
show_log "$dir/log/tune.log"
end_step
