#!/usr/bin/env bash
# Make labelled conversations ready to adapt on: PREFIX_train, and PREFIX_held to validate and tune.
#
# Usage: steps/hold_out.sh [options] DATA PREFIX
#  e.g.: steps/hold_out.sh data/mine data/adapt
#
#   --max-speakers N    in a recording with more, the others' time is left out (2; 0 for no limit)
#   --fraction F        of the recordings, held out (0.25)
#   --held DIR          a corpus's own validation set, in place of those
#   --sample-rate HZ, --store DIR, --nj N, --cmd CMD   as for steps/prepare_data.sh
set -euo pipefail

max_speakers=2
fraction=0.25
held=
sample_rate=8000
nj=2
store=
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# == 2)) || usage_error

unpack() { # DATA DEST
  local usable=$1
  if [[ $max_speakers != 0 ]]; then
    usable=${2%_unpacked}_usable
    eend subset-data --main-speakers "$max_speakers" -- "$1" "$usable" >/dev/null
  fi
  "$(dirname "$0")/prepare_data.sh" --nj "$nj" --cmd "$cmd" --store "$store" --need labels \
    --sample-rate "$sample_rate" -- "$usable" "$2"
}

unpack "$1" "$2_unpacked"
if [[ $held ]]; then
  unpack "$held" "$2_valid_unpacked"
  eend combine-data -- "$2_train" "$2_unpacked"
  eend combine-data -- "$2_held" "$2_valid_unpacked"
  both=$(LC_ALL=C join -o 1.1 -- "$2_train/wav.scp" "$2_held/wav.scp")
  [[ -z $both ]] || die "$held: shares recordings with $1, such as ${both%%$'\n'*}; remove them"
else
  eend split-data --hold-out "$fraction" -- "$2_unpacked" "$2_train" "$2_held"
fi
