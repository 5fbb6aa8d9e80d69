# shellcheck shell=bash disable=SC2154
# Sourced by run.sh as stage 0: from the options to the data directories under $data.

prepare() { # NEED SOURCE NAME
  steps/prepare_data.sh "${making[@]}" --sample-rate "$sample_rate" --need "$1" -- "$2" "$data/$3"
}
once() { # SUBFOLDER_OF_THE_STORE OPTION... DIR COMMAND...
  steps/once.sh --cmd "$train_cmd" --store "$data_store$1" "${@:2}"
}

if [[ $corpus == synthetic ]]; then
  made=$data/voices
  once "" -- "$made" eend synthesize -- "$made"
  train_speech=$made/train valid_speech=$made/dev test_speech=$made/test
  : "${noise:=$made/noise}" "${rirs:=$made/rirs}"
fi

if [[ $librispeech ]]; then
  read -ra parts <<<"$librispeech_parts"
  ((${#parts[@]} == 3)) || die "--librispeech-parts takes three words: training, validation, test"
  fetch=(${url:+"--url=$url"})
  if $download; then fetch+=(--download); fi
  [[ $corpus == librispeech ]] || parts=("${parts[0]}")
  for part in "${parts[@]}"; do
    listed=()
    for name in ${part//,/ }; do listed+=(--listing="$librispeech"/{,LibriSpeech/}"$name"); done
    once /librispeech "${listed[@]}" -- "$data/librispeech/$part" \
      eend prepare librispeech "${fetch[@]}" "--parts=$part" -- "$librispeech" "$data/librispeech/$part"
  done
  if [[ $corpus == librispeech ]]; then
    train_speech=$data/librispeech/${parts[0]}
    : "${valid_speech:=$data/librispeech/${parts[1]}}" "${test_speech:=$data/librispeech/${parts[2]}}"
  fi
fi

if [[ -z $valid_speech ]]; then
  eend split-data --hold-out 0.1 --by-speaker -- "$train_speech" "$data"/split/{train,valid}
  train_speech=$data/split/train valid_speech=$data/split/valid
fi
prepare speech "$train_speech" train_speech
prepare speech "$valid_speech" valid_speech
[[ -z $test_speech ]] || prepare speech "$test_speech" test_speech
[[ -z $noise ]] || prepare audio "$noise" noise
[[ -z $music ]] || prepare audio "$music" music
[[ -z $rirs ]] || prepare audio "$rirs" rirs
if [[ $train_set == *R[12]* ]]; then
  steps/segment.sh "${making[@]}" --detector "$detector" -- "$calls" "$data/sides"
fi

trained_speech=train_speech
if [[ $train_set == *S0* ]]; then
  trained_speech=all_speech sources=("$data/train_speech")
  if [[ $extra_speech ]]; then
    prepare speech "$extra_speech" extra_speech
    sources+=("$data/extra_speech")
  elif [[ $corpus != librispeech ]]; then
    sources+=("$data/librispeech/${parts[0]}")
  fi
  eend combine-data -- "$data/all_speech" "${sources[@]}"
fi

speakers() { cut -d ' ' -f 1 "$data/$1/spk2utt"; }
for name in valid_speech "$tested_speech"; do
  both=$(LC_ALL=C comm -12 <(speakers "$trained_speech") <(speakers "$name"))
  [[ -z $both ]] || die "--${name/_/-} shares speakers with the training speech, such as" \
    "${both%%$'\n'*}; remove them with utils/subset_data_dir.sh"
done

if [[ $adapt_set ]]; then
  steps/hold_out.sh "${making[@]}" --max-speakers "$most_speakers" --sample-rate "$sample_rate" \
    --held "$adapt_valid" -- "$adapt_set" "$data/adapt_set"
fi
