#!/usr/bin/env bash
# Score what steps/infer.sh wrote: DIR/score.txt, DIR/report.html, and the pooled DER on one line.
#
# Usage: steps/report.sh [options] DATA DIR
#  e.g.: steps/report.sh --exp exp/cb data/test exp/cb/test
#
#   --exp DIR     show the curves of DIR/train and DIR/adapt in the report
#   --label TEXT  starts the printed line (default: DATA)
#   --collar S, --region union|reference   as for steps/score_der.sh
#   --by-num-speakers true   also print a row for each number of speakers
#   --cmd CMD     the launcher
set -euo pipefail

exp=
label=
collar=0.25
region=
by_num_speakers=false
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 2)) || usage_error
data=$1 dir=$2

options=("--collar=$collar" ${region:+"--region=$region"} "--report=$dir/report.html")
for history in "$exp"/{train,adapt}/history.jsonl; do
  [[ -z $exp || ! -s $history ]] || options+=("--history=$history")
done
if $by_num_speakers; then options+=(--by-num-speakers); fi

hold report "$dir" --log log/score
"${launcher[@]}" "$dir/log/score.log" eend score "${options[@]}" -- "$data" "$dir/rttm"
show_log "$dir/log/score.log" >"$dir/.cb-eend/score.txt"
mv -- "$dir/.cb-eend/score.txt" "$(readlink -f -- "$dir/score.txt")"
echo "${label:-$data}: $(tail -n 1 "$dir/score.txt")"
if $by_num_speakers; then sed -n '/^speakers /,/^all /p' "$dir/score.txt"; fi
end_step
