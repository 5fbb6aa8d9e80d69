#!/usr/bin/env bash
# Select from a data directory. As in Kaldi, N counts utterances; but where there is an rttm, or
# no utt2spk, it counts recordings. See eend subset-data --help for the other options.
# usage:   utils/subset_data_dir.sh [--first|--last] [--utt-list|--spk-list|--reco-list FILE] SRC [N] DEST
# example: utils/subset_data_dir.sh data/train 100 data/train_100
set -euo pipefail
# shellcheck source=utils/env.sh
. "$(dirname "$0")/env.sh"
exec eend subset-data --utterances "$@"
