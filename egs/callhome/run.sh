#!/usr/bin/env bash
# The paper's experiment: train on Switchboard and SRE, adapt on CALLHOME part 1, test on part 2.
#
# Usage: ./run.sh [options]
#  e.g.: ./run.sh --ldc /corpora/LDC --download true --nj 64 --num-gpus 4
#        ./run.sh --callhome /corpora/LDC2001S97 --download true --model bundled
#
#   --stage N, --stop-stage M   0 data, 1 simulation and real calls, 2 features, 3 train, 4 average,
#                               5 adapt, 6 average, 7 infer, 8 score. Repeat the other options.
# Corpora, which stage 0 alone reads:
#   --ldc DIR            holds the releases, or links to them, as LDC98S75, LDC2001S97 and so on
#   --skip-missing true  go on with the training corpora that are there
#   --skip-bad true      go on without training calls that cannot be read
#   --callhome DIR       LDC2001S97, if it is elsewhere
#   --musan DIR, --rirs DIR, --librispeech DIR   your copies (default: those in --downloads)
#   --librispeech-parts A,B                      for S0 (default: the three training parts)
#   --download true      fetch those and the keys of CALLHOME and SRE from OpenSLR, or --url MIRROR
#   --downloads DIR      where they lie (default: downloads in --dir)
#   --segments FILE      your own speech segments of the training calls, in place of the detector's
# Training sets:
#   --train-set SET      S0, S1, S2, R1, R2 or a sum (default: S1+R2)
#   --hold-out F         the share of the sides kept for validation, by speaker (0.1)
#   --num-train N, --num-valid N    mixtures in each simulated set (100000, 500)
#   --beta S, --seed N, --compress true
# Model:
#   --model NAME         SA, TB, CB (default), or bundled: no training, and only CALLHOME is needed
#   --train-config YAML  in place of conf/NAME.yaml
#   --set "SECTION.KEY=VALUE ..."    changes to it
# Places and jobs:
#   --dir DIR            holds data/, feats/ and exp/ (default: the recipe's folder)
#   --check-space false  start although the disk seems too small
#   --tag NAME           the experiment's name (default: MODEL_SET)
#   --nj N, --num-gpus N, --num-nodes N
set -euo pipefail

stage=0
stop_stage=8
ldc=
skip_missing=false
skip_bad=false
callhome=
musan=
rirs=
librispeech=
librispeech_parts=train-clean-100,train-clean-360,train-other-500
download=false
url=
downloads=
segments=
train_set=
hold_out=0.1
num_train=100000
num_valid=500
beta=2
seed=0
compress=false
model=CB
train_config=
set=
dir=
check_space=true
tag=
nj=16
num_gpus=0
num_nodes=1

# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
(($# == 0)) || usage_error
# shellcheck source=steps/stages.sh
. "$(dirname "$0")/steps/stages.sh"
absolute ldc callhome musan rirs librispeech downloads segments train_config dir
cd "$(dirname "$0")"
# shellcheck source=egs/simu/path.sh
. ./path.sh
# shellcheck source=egs/simu/cmd.sh
. ./cmd.sh
# shellcheck source=egs/callhome/local/choices.sh
. ./local/choices.sh

cpu=(--nj "$nj" --cmd "$train_cmd")
training=(--cmd "$cuda_cmd" --num-gpus "$num_gpus" --num-nodes "$num_nodes" "${configured[@]}")

if at_stage 0 data; then
  # shellcheck source=egs/callhome/local/data.sh
  . ./local/data.sh
fi

make_set() { # train|valid KIND COUNT
  local speech=$data/$1_speech
  [[ $1_$2 != train_S0 ]] || speech=$data/all_speech
  case $2 in
    S?) steps/simulate.sh "${cpu[@]}" --kind "$2" --num "$3" --beta "$beta" --seed "$seed" \
      --noise "$data/musan" --rirs "$data/rirs" -- "$speech" "$data/$1_$2" ;;
    R?) steps/label_calls.sh "${cpu[@]}" --kind "$2" -- "$data/$1_sides" "$data/$1_$2" ;;
  esac
}
if $trains && at_stage 1 "simulation and real calls"; then
  for kind in "${kinds[@]}"; do make_set train "$kind" "$num_train"; done
  make_set valid "${kinds[0]}" "$num_valid"
fi

if at_stage 2 features; then
  for name in "${kinds[@]/#/train_}" ${kinds[0]:+"valid_${kinds[0]}"} callhome_part1; do
    steps/make_feats.sh "${cpu[@]}" "${features[@]}" --compress "$compress" -- "$data/$name" "$feats/$name"
  done
fi

if $trains && at_stage 3 training; then
  steps/train.sh "${training[@]}" --valid "$feats/valid_${kinds[0]}" \
    -- "${kinds[@]/#/"$feats"/train_}" "$exp/train"
fi

if $trains && at_stage 4 averaging; then
  steps/average.sh --cmd "$train_cmd" "${configured[@]}" -- "$exp/train" "$trained"
fi

# Part 2 is first read in stage 7: the epochs and the decoding are fixed beforehand.
if at_stage 5 adaptation; then
  steps/train.sh "${training[@]}" --init "$trained" -- "$feats/callhome_part1" "$exp/adapt"
fi

if at_stage 6 averaging; then
  steps/average.sh --cmd "$train_cmd" "${configured[@]}" --section adaptation -- "$exp/adapt" "$adapted"
fi

if at_stage 7 inference; then
  steps/infer.sh --nj "$nj" --cmd "$decode_cmd" -- "$trained" "$data/callhome_part2" "$exp/unadapted"
  steps/infer.sh --nj "$nj" --cmd "$decode_cmd" -- "$adapted" "$data/callhome_part2" "$exp/adapted"
fi

if at_stage 8 scoring; then
  echo "Published figures, not from this run:"
  grep '^|' RESULTS.md
  echo "This run, on $(grep -c . "$data/callhome_part2/wav.scp") calls of part 2 (the standard list" \
    "has 148); the model is $adapted:"
  for result in unadapted adapted; do
    steps/report.sh --cmd "$decode_cmd" --exp "$exp" --label "$result" --collar 0.25 --region reference \
      -- "$data/callhome_part2" "$exp/$result"
  done
fi
