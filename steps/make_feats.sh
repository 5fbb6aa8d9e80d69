#!/usr/bin/env bash
# Compute log-mel features and frame labels of a labelled data directory or a simulated set.
#
# Usage: steps/make_feats.sh [options] DATA FEATS
#  e.g.: steps/make_feats.sh --nj 32 --train-config conf/CB.yaml data/S1 feats/S1
#
#   --train-config YAML       whose features to compute (default: the paper's 23 bins)
#   --set "SECTION.KEY=V ..." changes to it
#   --model FILE              compute this model's features instead; may be "bundled"
#   --compress true           a byte a value, not four
#   --store DIR               keep the results there, shared with other experiments, and make FEATS a link
#   --nj N, --cmd CMD         jobs (2), and the launcher
set -euo pipefail

train_config=
set=
model=
compress=false
nj=2
store=
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 2)) || usage_error
data=$1

options=("${settings[@]}" ${model:+"--model=$model"})
if $compress; then options+=(--compress); fi

limit_jobs "$data"
begin_step features "$2" --log log/make_feats --input "data=$data" --value "compress=$compress" \
  --section features "${settings[@]}" ${model:+"--settings-of=$model"}
"${launcher[@]}" "JOB=1:$nj" "$dest/log/make_feats.JOB.log" \
  eend make-feats "${options[@]}" --resume --job "JOB/$nj" -- "$data" "$dest"
eend make-feats "${options[@]}" --merge "$nj" -- "$data" "$dest"
end_step
