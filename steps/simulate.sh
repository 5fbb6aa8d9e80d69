#!/usr/bin/env bash
# Plan a simulated set from a data directory of single speakers.
#
# Usage: steps/simulate.sh [options] SPEECH DEST
#  e.g.: steps/simulate.sh --kind S1 --num 100000 --noise data/noise --rirs data/rirs data/train data/S1
#
#   --kind K             S0, S1 (default), S2, conversations, similar, rooms or varied; see
#                        eend simulate --help
#   --num N              recordings (500)
#   --hours H            in place of --num: as many as fill this time
#   --num-speakers N     in each (2)
#   --min-speakers N     draw the number from this to --num-speakers
#   --beta S             a mixture's mean pause (2)
#   --min-utt-len S      the shortest utterance (1.5 in S0 and S1, otherwise 0)
#   --duration S         a conversation's length (60)
#   --noise DIR, --rirs DIR
#   --music DIR, --train-config YAML   for the varied set, which follows the online settings
#   --turns RTTM         real conversations, to take turn-taking from
#   --seed N
#   --write-audio true   also write FLAC files and a wav.scp, which no other step needs
#   --sample-rate HZ     of those files (8000)
#   --sides true         write them with a speaker on each channel, as a call is recorded
#   --store DIR          keep the results there, shared with other experiments, and make DEST a link
#   --nj N, --cmd CMD    jobs that write audio (2), and the launcher
set -euo pipefail

kind=S1
num=500
hours=
num_speakers=2
min_speakers=
beta=2
min_utt_len=
duration=60
noise=
music=
train_config=
rirs=
turns=
seed=0
write_audio=false
sample_rate=8000
sides=false
nj=2
store=
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 2)) || usage_error
speech=$1

size=--num=$num
[[ -z $hours ]] || size=--hours=$hours
rendering=()
if $sides; then write_audio=true rendering=(--sides); fi
options=("--set=$kind" "$size" "--num-speakers=$num_speakers" "--seed=$seed")
options+=(${min_utt_len:+"--min-utt-len=$min_utt_len"} ${min_speakers:+"--min-speakers=$min_speakers"})
if [[ $kind == S? ]]; then
  options+=("--beta=$beta") turns=
else
  options+=("--duration=$duration")
fi
values=("${options[@]/#--/--value=}" "--value=write-audio=$write_audio${rendering[*]}")
if $write_audio; then values+=("--value=sample-rate=$sample_rate"); fi
if [[ $kind == varied ]]; then
  values+=(--section=online "${settings[@]}") options+=("${settings[@]}")
else
  music=
fi
begin_step simulated "$2" --log log/simulate --log log/render "${values[@]}" \
  --input "speech=$speech" --input "noise=$noise" --input "rirs=$rirs" --input "turns=$turns" \
  --input "music=$music"

"${launcher[@]}" "$dest/log/simulate.log" eend simulate "${options[@]}" \
  ${noise:+"--noise=$noise"} ${music:+"--music=$music"} ${rirs:+"--rirs=$rirs"} ${turns:+"--turns=$turns"} \
  -- "$speech" "$dest"
show_log "$dest/log/simulate.log"
if $write_audio; then
  limit_jobs "$dest"
  "${launcher[@]}" "JOB=1:$nj" "$dest/log/render.JOB.log" \
    eend render "${rendering[@]}" --sample-rate "$sample_rate" --job "JOB/$nj" -- "$dest"
fi
end_step
