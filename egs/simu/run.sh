#!/usr/bin/env bash
# Train and test a diarization model on simulated recordings.
#
# Usage: ./run.sh [options]
#  e.g.: ./run.sh                        synthetic voices: offline, in a minute or two
#        ./run.sh --librispeech /corpora --download true
#        ./run.sh --train-speech data/a --valid-speech data/b --noise data/n --model CB --stage 3
#
#   --stage N, --stop-stage M   0 data, 1 simulation, 2 features, 3 train, 4 average, 5 adapt,
#                               6 average, 7 infer, 8 score. Repeat the other options each time.
# Data, each a Kaldi data directory:
#   --train-speech DIR   single speakers
#   --valid-speech DIR   other speakers (default: a tenth of those, held out)
#   --test-speech DIR    yet others, for the simulated test (default: the validation speakers)
#   --extra-speech DIR   more single speakers, which only S0 uses
#   --calls DIR          calls with a speaker on each channel, for R1 and R2; they need no labels
#   --detector D         finds the speech in those calls: network (default), or level
#   --noise DIR, --music DIR, --rirs DIR
#   --turns RTTM         real conversations, to take turn-taking from
#   --adapt-set DIR      labelled conversations to adapt on (default: simulated ones)
#   --adapt-valid DIR    those to validate that and to tune on (default: a quarter of --adapt-set)
#   --test-set [NAME=]DIR    labelled conversations to test on, besides simulated ones; repeatable
#   --librispeech DIR    the speech, or with --train-speech what S0 adds to it
#   --librispeech-parts "TRAIN[,TRAIN...] VALID TEST", --download true, --url MIRROR
# Simulation:
#   --train-set SET      S0, S1, S2, conversations, R1, R2, a sum such as S1+R2, or online,
#                        which simulates while training (default: online if the model asks, or S1)
#   --beta S, --min-utt-len S, --seed N, --write-audio true, --compress true
#   --num-speakers N     in a simulated recording (default: the model's). With a model for any
#                        number, a conversation has from 1 to this many (default: 4)
#   --num-train N, --num-valid N, --num-adapt N, --num-test N    recordings in each set
#   --adapt-hard true    also adapt on similar voices and on lone ones, a quarter as many of each
#   --train-hours H      the size of each simulated training set, in place of --num-train
# Model:
#   --model NAME         conf/NAME.yaml: SA, TB, CB, fast (default), quick (for synthetic voices)
#   --train-config YAML  any other configuration
#   --set "SECTION.KEY=VALUE ..."    changes to it
#   --adapt false        skip stages 5 and 6: tune and test the averaged model
#   --tune false         keep the configured threshold and median filter
#   --collar S           for tuning and scoring (0.25)
# Places and jobs:
#   --dir DIR            holds data/, feats/ and exp/ (default: the recipe's folder)
#   --tag NAME           the experiment's name (default: MODEL_SET)
#   --nj N, --num-gpus N, --num-nodes N
set -euo pipefail

stage=0
stop_stage=8
train_speech=
valid_speech=
test_speech=
extra_speech=
calls=
detector=network
noise=
music=
rirs=
turns=
adapt_set=
adapt_valid=
test_set=()
librispeech=
librispeech_parts="train-clean-100 dev-clean test-clean"
download=false
url=
train_set=
num_speakers=
beta=2
min_utt_len=
seed=0
write_audio=false
compress=false
num_train=
train_hours=
num_valid=
num_adapt=
adapt_hard=false
num_test=
model=
train_config=
set=
adapt=true
tune=true
collar=0.25
dir=
tag=
nj=2
num_gpus=0
num_nodes=1

# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/utils/parse_options.sh"
(($# == 0)) || usage_error
# shellcheck source=steps/stages.sh
. "$(dirname "$0")/steps/stages.sh"
absolute train_speech valid_speech test_speech extra_speech calls noise music rirs turns adapt_set \
  adapt_valid librispeech train_config dir
started_in=$PWD
cd "$(dirname "$0")"
# shellcheck source=egs/simu/path.sh
. ./path.sh
# shellcheck source=egs/simu/cmd.sh
. ./cmd.sh
# shellcheck source=egs/simu/local/choices.sh
. ./local/choices.sh

open_experiment

if at_stage 0 data; then
  # shellcheck source=egs/simu/local/data.sh
  . ./local/data.sh
fi

sounds=(--noise "${noise:+$data/noise}" --music "${music:+$data/music}"
  --rirs "${rirs:+$data/rirs}" --turns "$turns")
simulate() { # KIND COUNT SPEECH NAME [OPTION...]
  local shortest=$min_utt_len fewest=
  [[ $1 != conversations || $output != embedding ]] || fewest=1
  [[ $1 == S? ]] || shortest=
  steps/simulate.sh "${making[@]}" "${sounds[@]}" --kind "$1" --num "$2" --beta "$beta" \
    --min-utt-len "$shortest" --min-speakers "$fewest" --num-speakers "$num_speakers" \
    --seed "$seed" --write-audio "$write_audio" --sample-rate "$sample_rate" "${@:5}" \
    -- "$data/$3" "$data/$4"
}
if at_stage 1 simulation; then
  for kind in "${train_kinds[@]}"; do
    case $kind in
      R?) steps/label_calls.sh "${making[@]}" --kind "$kind" -- "$data/sides" "$data/train_$kind" ;;
      S0) simulate S0 "$num_train" all_speech train_S0 --hours "$train_hours" ;;
      *) simulate "$kind" "$num_train" train_speech "train_$kind" --hours "$train_hours" ;;
    esac
  done
  simulate "$valid_kind" "$num_valid" valid_speech "valid_$valid_kind"
  if [[ -z $adapt_set ]]; then
    if $adapt; then simulate conversations "$num_adapt" train_speech "${adapted_on[0]}"; fi
    [[ $valid_kind == conversations ]] || simulate conversations "$num_valid" valid_speech "$held"
  fi
  if $adapt_hard; then
    simulate similar $(((num_adapt + 3) / 4)) train_speech adapt_similar
    simulate conversations $(((num_adapt + 3) / 4)) train_speech adapt_alone --num-speakers 1
  fi
  simulate conversations "$num_test" "$tested_speech" test_conversations
fi

if at_stage 2 features; then
  for name in $(printf '%s\n' "${train_kinds[@]/#/train_}" "valid_$valid_kind" "${adaptation_sets[@]}" | sort -u); do
    steps/make_feats.sh "${extracting[@]}" "${configured[@]}" -- "$data/$name" "$feats/$name"
  done
fi

sources=("${train_kinds[@]/#/"$feats"/train_}")
[[ $train_set != online ]] || sources=(--online true --bank "$feats_store/bank" "${sounds[@]}" "$data/train_speech")
train_stages --valid "$feats/valid_$valid_kind" "${sources[@]}"
final=$exp/trained.safetensors

if $adapt; then
  adapt_stages "$final" --valid "$feats/$held" -- "${adapted_on[@]/#/"$feats"/}"
  final=$exp/adapted.safetensors
fi

untuned=$final
if $tune; then final=$exp/tuned.safetensors; fi
add_test conversations "$final" "$data/test_conversations" "$exp/test_conversations"
for index in "${!test_names[@]}"; do
  add_test "${test_names[index]}" "$final" "${test_set[index]}" "$exp/test_${test_names[index]}"
done

if at_stage 7 inference; then
  if $tune; then
    steps/tune.sh "${decoding[@]}" --collar "$collar" -- "$untuned" "$data/$held" "$exp/$held" "$final"
  fi
  infer_tests
fi

if at_stage 8 scoring; then
  echo "The model is $final; each test has a report in $exp/test_NAME/report.html."
  [[ $corpus != synthetic ]] || echo "These are synthetic voices: they show the plumbing, not accuracy."
  score_tests --collar "$collar"
fi
