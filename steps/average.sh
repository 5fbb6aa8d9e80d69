#!/usr/bin/env bash
# Average the weights of a training's last epochs into a model file.
#
# Usage: steps/average.sh [options] EXP MODEL
#  e.g.: steps/average.sh --train-config conf/CB.yaml exp/cb/train exp/cb/trained.safetensors
#
#   --train-config YAML, --set "SECTION.KEY=V ..."   average_last says how many epochs
#   --section S   where in the configuration: training (default) or adaptation
#   --cmd CMD     the launcher
set -euo pipefail

train_config=
set=
section=training
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 2)) || usage_error
exp=$1 model=$2
[[ -f $exp/history.jsonl ]] || die "$exp: holds no finished epoch; train first"

last=$(eend config "${settings[@]}" --get "$section.average_last")
[[ $section == training ]] || settings=() # an adapted model decodes as the one it came from
begin_step model "$model" "--log=$(absolute_path "$exp")/log/average" --value "last=$last" \
  --section decoding --section clustering "${settings[@]}" --input "training=$exp/history.jsonl"
"${launcher[@]}" "$exp/log/average.log" eend average "${settings[@]}" --last "$last" -- "$exp" "$model"
show_log "$exp/log/average.log"
end_step
