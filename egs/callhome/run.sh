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
#   --detector D         finds the speech in the training calls: network (default), or level
#   --segments FILE      your own speech segments of the training calls, in place of the detector's
# Training sets:
#   --train-set SET      S0, S1, S2, R1, R2 or a sum (default: S1+R2)
#   --hold-out F         the share of the sides kept for validation, by speaker (0.1)
#   --num-train N, --num-valid N    mixtures in each simulated set (100000, 500)
#   --beta S, --seed N, --compress true
# Model:
#   --calls WHICH        two-speaker (default), or all calls of both parts, reported by number of
#                        speakers; that needs a model for any number, such as bundled
#   --model NAME         SA, TB, CB (default); or bundled or FILE.safetensors, which are only
#                        adapted, and need only CALLHOME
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
detector=network
segments=
train_set=
hold_out=0.1
num_train=100000
num_valid=500
beta=2
seed=0
compress=false
calls=two-speaker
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
[[ $model != *.safetensors ]] || absolute model
cd "$(dirname "$0")"
# shellcheck source=egs/simu/path.sh
. ./path.sh
# shellcheck source=egs/simu/cmd.sh
. ./cmd.sh
# shellcheck source=egs/callhome/local/choices.sh
. ./local/choices.sh

open_experiment

if at_stage 0 data; then
  # shellcheck source=egs/callhome/local/data.sh
  . ./local/data.sh
fi

make_set() { # train|valid KIND COUNT
  local speech=$data/$1_speech
  [[ $1_$2 != train_S0 ]] || speech=$data/all_speech
  case $2 in
    S?) steps/simulate.sh "${making[@]}" --kind "$2" --num "$3" --beta "$beta" --seed "$seed" \
      --noise "$data/musan" --rirs "$data/rirs" -- "$speech" "$data/$1_$2" ;;
    R?) steps/label_calls.sh "${making[@]}" --kind "$2" -- "$data/$1_sides" "$data/$1_$2" ;;
  esac
}
if $trains && at_stage 1 "simulation and real calls"; then
  for kind in "${kinds[@]}"; do make_set train "$kind" "$num_train"; done
  make_set valid "${kinds[0]}" "$num_valid"
fi

if at_stage 2 features; then
  for name in "${kinds[@]/#/train_}" ${kinds[0]:+"valid_${kinds[0]}"} "callhome_$part1"; do
    steps/make_feats.sh "${extracting[@]}" "${features[@]}" -- "$data/$name" "$feats/$name"
  done
fi

if $trains; then train_stages --valid "$feats/valid_${kinds[0]}" -- "${kinds[@]/#/"$feats"/train_}"; fi

# Part 2 is first read in stage 7: the epochs and the decoding are fixed beforehand.
adapt_stages "$trained" -- "$feats/callhome_$part1"

add_test unadapted "$trained" "$data/callhome_$part2" "$exp/unadapted"
add_test adapted "$exp/adapted.safetensors" "$data/callhome_$part2" "$exp/adapted"
if at_stage 7 inference; then infer_tests; fi

if at_stage 8 scoring; then
  scoring=(--collar 0.25 --region reference) standard_size=148
  if [[ $calls == all ]]; then
    scoring+=(--by-num-speakers true) standard_size=250
  else
    echo "Published figures, not from this run:"
    grep '^|' RESULTS.md
  fi
  echo "This run, on $(grep -c . "$data/callhome_$part2/wav.scp") calls of part 2 (the standard list" \
    "has $standard_size); the model is $exp/adapted.safetensors:"
  score_tests "${scoring[@]}"
fi
