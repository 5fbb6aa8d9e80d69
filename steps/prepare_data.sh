#!/usr/bin/env bash
# Check a data directory and copy it, decoding its commands and lossy files once.
#
# Usage: steps/prepare_data.sh [options] SRC DEST
#  e.g.: steps/prepare_data.sh --need speech /corpora/mine data/train
#
#   --need WHAT        speech (single speakers), labels (an rttm) or audio (default)
#   --sample-rate HZ   of the decoded files (8000)
#   --store DIR        keep the results there, shared with other experiments, and make DEST a link
#   --nj N, --cmd CMD  threads (2, and at most 16, since they share a machine), and the launcher
set -euo pipefail

need=audio
sample_rate=8000
nj=2
store=
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 2)) || usage_error

((nj <= 16)) || nj=16
begin_step data "$2" --log log/prepare --input "source=$1" --value "rate=$sample_rate"
"${launcher[@]}" --num-threads "$nj" "$dest/log/prepare.log" \
  eend unpack-data --need "$need" --sample-rate "$sample_rate" --threads "$nj" -- "$1" "$dest"
end_step
