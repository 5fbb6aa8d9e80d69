# shellcheck shell=bash disable=SC2154
# Sourced by run.sh as stage 0: from the corpora to the data directories under $data.

corpora=$data/corpora

# On this machine whatever cmd.sh says, since compute nodes seldom reach the internet.
open_corpus() { # NAME [OPTION]
  local options=("${@:2}" ${url:+"--url=$url"})
  if ! working; then return; fi
  if $download && [[ -z ${!1} ]]; then options+=(--download); fi
  eend prepare "${options[@]}" -- "$1" "${!1:-$downloads}" "$corpora/$1"
}

if working; then
  python3 local/prepare_corpora.py "--ldc=$ldc" "--callhome=$callhome" "--segments=$segments" \
    "--musan=$musan" "--rirs=$rirs" "--librispeech=$librispeech" \
    "--librispeech-parts=$librispeech_parts" "--skip-missing=$skip_missing" \
    "--download=$download" "--downloads=$downloads" "--url=$url" \
    "--check-space=$check_space" "--data=$data_store" "--feats=$feats_store" "--compress=$compress" \
    "--sets=${kinds[*]}" "--num-train=$num_train" "--num-bins=$num_bins" \
    "--corpora=$corpora" "--parts=$part1 $part2" "--cmds=${train_cmd%% *} ${cuda_cmd%% *} ${decode_cmd%% *}"
fi

sounds=()
[[ $train_set != *S* ]] || sounds=(musan rirs)
for name in "${sounds[@]}"; do open_corpus "$name"; done
[[ $train_set != *S0* ]] || open_corpus librispeech "--parts=$librispeech_parts"

# Only stage 0 reads the corpora, so an experiment that starts later takes the first one's lists.
if working; then
  mkdir -p -- "$data_store/corpora"
  for list in "$corpora"/*; do
    [[ -e $data_store/corpora/${list##*/} ]] || cp -R -- "$list" "$data_store/corpora"
  done
elif [[ ! -d $corpora ]]; then
  corpora=$data_store/corpora
fi

for name in "${sounds[@]}"; do
  steps/prepare_data.sh "${making[@]}" -- "$corpora/$name" "$data/$name"
done
for part in "$part1" "$part2"; do
  steps/prepare_data.sh "${making[@]}" --need labels -- "$corpora/$part" "$data/callhome_$part"
done

if $trains; then
  steps/segment.sh "${making[@]}" --skip-bad "$skip_bad" --detector "$detector" \
    -- "$corpora/telephone" "$data/sides"
  eend split-data --hold-out "$hold_out" --by-speaker -- "$data/sides" "$data"/{train,valid}_sides
fi

if [[ $train_set == *S* ]]; then
  for name in train valid; do
    eend subset-data --known-speakers -- "$data/${name}_sides" "$data/${name}_speech"
  done
fi

if [[ $train_set == *S0* ]]; then
  eend combine-data -- "$data/all_speech" "$data/train_speech" "$corpora/librispeech"
fi
