#!/usr/bin/env bash
# The paper's comparisons, scaled down to run on a CPU. Run it again to resume.
#
# Usage: local/compare.sh [options]
#  e.g.: local/compare.sh --train-speech data/a --extra-speech data/libri --valid-speech data/b \
#          --noise data/n --rirs data/r --turns talks.rttm --test-set data/calls
#
# Writes table.md and plot.png, of all finished runs, into DIR/exp/own.
#   --train-speech DIR, --extra-speech DIR, --valid-speech DIR, --test-set DIR    as for run.sh
#   --noise DIR, --rirs DIR, --turns RTTM                                         the same; optional
#   --runs "A B ..."   only these of local/grid.txt
#   --hours H          the size of each training set (48)
#   --epochs N         an even number. Half as many on a sum of two sets, to hear as much (8)
#   --num-adapt N      conversations to adapt on (155, as CALLHOME has)
#   --num-test N       recordings in each simulated test (80)
#   --set "SECTION.KEY=VALUE ..."    further changes to every run
#   --dir DIR          holds data/, feats/ and exp/ (default: the recipe's folder)
#   --nj N, --num-gpus N
set -euo pipefail

train_speech=
extra_speech=
valid_speech=
test_set=
noise=
rirs=
turns=
runs=
hours=48
epochs=8
num_adapt=155
num_test=80
set=
dir=
nj=2
num_gpus=0

# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/../utils/parse_options.sh"
(($# == 0)) || usage_error
# shellcheck source=steps/stages.sh
. "$(dirname "$0")/../steps/stages.sh"
absolute train_speech extra_speech valid_speech test_set noise rirs turns dir
cd "$(dirname "$0")/.."
# shellcheck source=egs/simu/path.sh
. ./path.sh
# shellcheck source=egs/simu/cmd.sh
. ./cmd.sh

for name in train_speech extra_speech valid_speech test_set; do
  [[ ${!name} ]] || die "--${name//_/-} is needed; see $0 --help"
done
[[ $epochs =~ ^[1-9][0-9]*$ && $((epochs % 2)) == 0 ]] || die "--epochs $epochs: give an even number"
mapfile -t grid < <(grep -v -e '^#' -e '^$' local/grid.txt)
read -ra wanted <<<"${runs:-${grid[*]%% *}}"
for name in "${wanted[@]}"; do
  [[ " ${grid[*]%% *} " == *" $name "* ]] || die "--runs $name: choose from ${grid[*]%% *}"
done

exp=${dir:+$dir/}exp/own
data=$exp/tests/data store=${dir:+$dir/}data/own/compare
recipe=(./run.sh --train-speech "$train_speech" --extra-speech "$extra_speech"
  --valid-speech "$valid_speech" --test-set "$test_set" --noise "$noise" --rirs "$rirs"
  --turns "$turns" --train-hours "$hours" --num-adapt "$num_adapt" --num-valid 16
  --num-test "$num_test" --dir "$dir" --nj "$nj" --num-gpus "$num_gpus")
simulate() {
  steps/simulate.sh --nj "$nj" --cmd "$train_cmd" --store "$store" --noise "${noise:+$data/noise}" \
    --rirs "${rirs:+$data/rirs}" --turns "$turns" "$@"
}

# A quarter of the paper's widths. Muon stands in for Adam, with which SA stays near chance.
scaled_down() { # MODEL SET
  local own_epochs=$epochs feed_forward=256
  [[ $1 != CB ]] || feed_forward=64
  [[ $2 != *+* ]] || own_epochs=$((epochs / 2))
  echo model.{width=64,num_heads=2,feed_forward=$feed_forward,channels=16} \
    training.{optimizer=muon,schedule=linear,lr=4e-3,warmup_steps=100} \
    training.{batch_size=8,chunk_s=20,epochs=$own_epochs,average_last=2} \
    adaptation.{batch_size=4,chunk_s=35,lr=5e-4,epochs=4,average_last=2}
}

echo "==== the test sets"
"${recipe[@]}" --model CB --tag tests --stop-stage 0
tests=$data/compare
tested=(--num "$num_test" --write-audio true -- "$data/valid_speech")
for beta in 2 3 5; do simulate --kind S1 --beta "$beta" "${tested[@]}" "$tests/beta$beta"; done
simulate --kind conversations "${tested[@]}" "$tests/conversations"
eend combine-data -- "$tests/tests" "$tests"/{beta2,beta3,beta5,conversations}

for row in "${grid[@]}"; do
  read -r name model train_set changes <<<"$row"
  [[ " ${wanted[*]} " == *" $name "* ]] || continue
  echo "==== $name"
  calls=
  if [[ $train_set == *R* ]]; then
    calls=$data/compare/stand_in_calls
    simulate --kind conversations --hours "$hours" --sides true -- "$data/train_speech" "$calls"
  fi
  "${recipe[@]}" --model "$model" --train-set "$train_set" --calls "$calls" --tag "$name" \
    --set "$(scaled_down "$model" "$train_set") $changes $set" --stop-stage 6
  infer=(steps/infer.sh --nj "$nj" --cmd "$decode_cmd" --)
  for made in "$exp/$name"/{trained,adapted}; do
    "${infer[@]}" "$made.safetensors" "$tests/tests" "$made/tests"
    "${infer[@]}" "$made.safetensors" "$test_set" "$made/test_set"
  done
done

python3 local/tabulate.py -- local/grid.txt "$data" "$exp" "$test_set"
