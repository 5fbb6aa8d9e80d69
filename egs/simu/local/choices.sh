# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by run.sh: check its options before any work, and fill in what they leave open.

check_stages

if [[ $train_speech ]]; then
  corpus=own
elif [[ $librispeech ]]; then
  corpus=librispeech
else
  corpus=synthetic
  [[ -z $valid_speech$test_speech ]] || die "--valid-speech and --test-speech need --train-speech"
fi

if [[ $train_config ]]; then
  [[ -z $model ]] || die "give either --model or --train-config"
  model=$(basename "${train_config%.*}")
else
  [[ $model ]] || model=$([[ $corpus == synthetic ]] && echo quick || echo fast)
  train_config=conf/$model.yaml
  [[ -f $train_config ]] || die "--model $model: there is no $train_config; try SA, TB, CB or fast"
fi
read -ra changes <<<"$set"
values=$(eend config "--config=$train_config" "${changes[@]/#/--set=}" --get=model.{num_speakers,output} \
  --get=features.{num_bins,sample_rate} --get=online.steps_per_epoch)
read -r most_speakers output num_bins sample_rate online_steps <<<"${values//$'\n'/ }"
if [[ $output == embedding ]]; then # it takes any number
  : "${num_speakers:=4}"
  most_speakers=0
fi
: "${num_speakers:=$most_speakers}"

[[ $train_set ]] || train_set=$([[ $online_steps == 0 ]] && echo S1 || echo online)
kind='(S[012]|R[12]|conversations)'
if [[ $train_set == online ]]; then
  train_kinds=() valid_kind=conversations
  [[ $online_steps != 0 ]] || die "--train-set online needs --set online.steps_per_epoch=N"
  [[ $beta == 2 && -z $min_utt_len$num_train$train_hours ]] ||
    die "--beta, --min-utt-len, --num-train and --train-hours shape mixtures; add --train-set S1," \
      "or leave them out"
elif [[ $train_set =~ ^$kind(\+$kind)*$ ]]; then
  IFS=+ read -ra train_kinds <<<"$train_set"
  valid_kind=${train_kinds[0]/R?/conversations}
else
  die "--train-set $train_set: choose S0, S1, S2, conversations, R1, R2, a sum of these, or online"
fi
[[ $train_set != *S0* || $librispeech$extra_speech ]] ||
  die "S0 adds LibriSpeech to the speech; give --librispeech or --extra-speech"
[[ $train_set != *R[12]* || $calls ]] || die "R1 and R2 are made of two-channel calls; give --calls"
[[ -z $extra_speech || $corpus != own || -z $librispeech ]] ||
  die "S0 adds either --librispeech or --extra-speech; leave one out"
[[ $num_train$num_valid$num_adapt$num_test$num_speakers =~ ^[0-9]*$ ]] ||
  die "--num-train, --num-valid, --num-adapt, --num-test and --num-speakers take whole numbers"
[[ -z $num_train || -z $train_hours ]] || die "give either --num-train or --train-hours"

if [[ $corpus == synthetic ]]; then
  : "${num_train:=300}" "${num_valid:=30}" "${num_adapt:=80}" "${num_test:=50}"
elif [[ $train_set == online ]]; then
  : "${num_valid:=100}" "${num_adapt:=1000}" "${num_test:=200}"
else
  : "${num_train:=100000}" "${num_valid:=500}" "${num_adapt:=1000}" "${num_test:=500}"
fi

# What is adapted on, and what is held out to validate that and to tune on.
$adapt || [[ -z $adapt_set && $adapt_hard == false ]] ||
  die "--adapt-set and --adapt-hard are for adapting; leave them out, or leave out --adapt false"
[[ -z $adapt_valid || $adapt_set ]] || die "--adapt-valid goes with --adapt-set; give that too"
adapted_on=(adapt_conversations) held=valid_conversations
[[ -z $adapt_set ]] || adapted_on=(adapt_set_train) held=adapt_set_held
if $adapt_hard; then adapted_on+=(adapt_similar adapt_alone); fi
adaptation_sets=()
if $adapt; then adaptation_sets=("${adapted_on[@]}" "$held"); fi
tested_speech=test_speech
[[ $corpus != own || $test_speech ]] || tested_speech=valid_speech

data_store=${dir:+$dir/}data/$corpus
feats_store=${dir:+$dir/}feats/$corpus/mel$num_bins
exp=${dir:+$dir/}exp/$corpus/${tag:-${model}_$train_set}

for option in train_speech:speech valid_speech:speech test_speech:speech extra_speech:speech \
  calls:audio noise:audio music:audio rirs:audio adapt_set:labels adapt_valid:labels; do
  name=${option%:*}
  [[ -z ${!name} ]] ||
    eend validate-data --need "${option#*:}" --audio skip "--option=--${name//_/-}" -- "${!name}" >/dev/null
done

# A test is named after its folder, and after the one above if that is called "test" or the like.
test_names=()
for index in "${!test_set[@]}"; do
  path=${test_set[index]} name=
  if [[ $path =~ ^([[:alnum:]_.+-]+)=(.+)$ && ! -d $started_in/$path ]]; then
    name=${BASH_REMATCH[1]} path=${BASH_REMATCH[2]}
  fi
  [[ $path == /* ]] || path=$started_in/$path
  eend validate-data --need labels --audio skip --option=--test-set -- "$path" >/dev/null
  if [[ -z $name ]]; then
    folder=$(cd -- "$path" && pwd) name=${folder##*/}
    [[ ! $name =~ ^(train|dev|valid|test|eval)$ ]] || name=$(basename -- "${folder%/*}")_$name
  fi
  for other in conversations "${test_names[@]}"; do
    [[ $name != "$other" ]] || die "--test-set: two tests are called $name; name one as NAME=DIR"
  done
  test_names+=("$name") test_set[index]=$path
done
[[ $collar =~ ^[0-9.]+$ ]] || die "--collar $collar: give seconds, such as 0 or 0.25"
[[ -z $turns || -f $turns ]] || die "--turns $turns: no such file; give an RTTM"
[[ -z $librispeech || -d $librispeech || $download == true ]] ||
  die "--librispeech $librispeech: no such folder; correct it, or add --download true"
