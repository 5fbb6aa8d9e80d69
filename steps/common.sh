# shellcheck shell=bash
# What every step does after setting its defaults: parse the options, find eend, and set up
#   launcher   $cmd as an array
#   settings   --train-config and --set as options of eend
# A recipe exports EEND_CHECK_ONLY=true for the stages before --stage. A step then does no work,
# and only makes sure that its results are there and were made with the present settings.

# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/../utils/parse_options.sh"
# shellcheck source=utils/env.sh
. "$(dirname "$0")/../utils/env.sh"
PATH=$PATH:$(cd -P "$(dirname "$0")/../utils" && pwd)

# shellcheck disable=SC2034
read -ra launcher <<<"${cmd:-run.py}"
read -ra _changes <<<"${set:-}"
settings=(${train_config:+"--config=$train_config"})
for _change in "${_changes[@]}"; do settings+=("--set=$_change"); done

# shellcheck source=steps/holding.sh
. "$(dirname "$0")/holding.sh"

# limit_jobs DATA: lowers nj to the number of recordings.
limit_jobs() {
  local table=$1/wav.scp count
  [[ -f $table ]] || table=$1/reco2dur
  [[ -f $table ]] || die "$1: has no wav.scp; name a data directory or a simulated set"
  count=$(grep -c '[^[:space:]]' "$table") || die "$table: is empty; list some recordings"
  ((nj >= 1)) || die "--nj must be at least 1"
  ((nj <= count)) || nj=$count
}

absolute_path() { if [[ $1 == /* ]]; then echo "$1"; else echo "$PWD/$1"; fi; }

# show_log LOG: what the command said, without the launcher's header and footer.
show_log() { grep -v -e '^#' -e '^$' "$1" || true; }
