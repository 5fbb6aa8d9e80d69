#!/usr/bin/env bash
# Mix the sides from steps/segment.sh into labelled conversations: the paper's R1 and R2.
#
# Usage: steps/label_calls.sh [options] SIDES DEST
#  e.g.: steps/label_calls.sh --kind R1 data/sides data/R1
#
# Calls with only one side in SIDES are left out.
#   --kind K            R1 or R2 (default)
#   --min-utt-len S     shorter speech stays audible but gets no label (1.5 in R1, 0 in R2)
#   --skip-bad true     name unreadable calls and go on without them
#   --store DIR         keep the results there, shared with other experiments, and make DEST a link
#   --nj N, --cmd CMD   jobs (2), and the launcher
set -euo pipefail

kind=R2
min_utt_len=
skip_bad=false
nj=2
store=
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=steps/call_jobs.sh
. "$(dirname "$0")/call_jobs.sh"
(($# == 2)) || usage_error
[[ $kind == R[12] ]] || die "--kind $kind: choose R1 or R2"
[[ $min_utt_len ]] || min_utt_len=$([[ $kind == R1 ]] && echo 1.5 || echo 0)
table=$1/reco2file_and_channel

begin_step calls "$2" --log log/label-calls --input "sides=$1" --value "min-utt-len=$min_utt_len"
[[ -f $table ]] || die "$table: no such file; give what steps/segment.sh made of two-channel calls"
# Lone sides go before the split, or a job might be given nothing else.
whole=$dest/.cb-eend/scratch/whole_calls
mkdir -p -- "$whole"
LC_ALL=C sort -k 2,2 -- "$table" | sed 's/ [^ ]*$//' | uniq -D -f 1 >"$whole/sides"
[[ -s $whole/sides ]] || die "$1: holds both sides of no call; add calls, or hold out more of them"
eend subset-data "--reco-list=$whole/sides" -- "$1" "$whole" >/dev/null
run_on_calls "$whole" eend label-calls "--min-utt-len=$min_utt_len"
end_step
