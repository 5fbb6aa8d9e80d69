#!/usr/bin/env bash
# Adapt a model on your own labelled recordings, and print the DER before and after.
#
# Usage: steps/adapt.sh [options] DATA DIR
#  e.g.: eend make-data my/recordings data/mine && steps/adapt.sh data/mine exp/mine
#
# Part of DATA is held out, to tune the decoding and to measure. The result is DIR/model.safetensors.
#   --model FILE              the model to start from (bundled)
#   --hold-out F              the share of recordings that is held out (0.25)
#   --train-config YAML       whose adaptation settings to use (steps/adapt.yaml)
#   --set "SECTION.KEY=V ..." changes to it, such as adaptation.epochs=50
#   --nj N, --cmd CMD, --cuda-cmd CMD   jobs (2), and the launchers
set -euo pipefail

model=bundled
hold_out=0.25
train_config=$(dirname "$0")/adapt.yaml
set=
nj=2
cmd=run.py
cuda_cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 2)) || usage_error
data=$1 dir=$2 steps=$(dirname "$0")
jobs=(--nj "$nj" --cmd "$cmd")
configured=(--train-config "$train_config" --set "$set")
held=$dir/data/adapt_held

eend validate-data --need labels --audio skip -- "$data" >/dev/null
values=$(eend config "${settings[@]}" "--model=$model" --get=model.{num_speakers,output} \
  --get=features.sample_rate)
read -r num_speakers output sample_rate <<<"${values//$'\n'/ }"
[[ $output != embedding ]] || num_speakers=0 # it takes any number
hold experiment "$dir"
"$steps/hold_out.sh" "${jobs[@]}" --fraction "$hold_out" --max-speakers "$num_speakers" \
  --sample-rate "$sample_rate" -- "$data" "$dir/data/adapt"
for part in train held; do
  "$steps/make_feats.sh" "${jobs[@]}" --model "$model" -- "$dir/data/adapt_$part" "$dir/feats/$part"
done

"$steps/train.sh" --cmd "$cuda_cmd" "${configured[@]}" --init "$model" --valid "$dir/feats/held" \
  -- "$dir/feats/train" "$dir/adapt"
"$steps/average.sh" --cmd "$cmd" "${configured[@]}" --section adaptation \
  -- "$dir/adapt" "$dir/adapted.safetensors"
"$steps/tune.sh" "${jobs[@]}" -- "$dir/adapted.safetensors" "$held" "$dir/untuned" "$dir/model.safetensors"

"$steps/infer.sh" "${jobs[@]}" -- "$model" "$held" "$dir/before"
"$steps/infer.sh" "${jobs[@]}" -- "$dir/model.safetensors" "$held" "$dir/after"
echo "The model is $dir/model.safetensors. On the held-out recordings, which it was tuned on:"
for when in before after; do
  "$steps/report.sh" --cmd "$cmd" --exp "$dir" --label "$when" -- "$held" "$dir/$when"
done
echo
eend score -- "$held" "$dir"/{before,after}/rttm
echo "Unless the difference is below zero, keep the model that you had, or label more recordings."
