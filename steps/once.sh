#!/usr/bin/env bash
# Run a command that makes DIR, unless DIR was made by the same command from the same inputs.
#
# Usage: steps/once.sh [options] DIR COMMAND...
#  e.g.: steps/once.sh --input data/a --also data/b data/ab eend combine-data data/ab data/a data/b
#
#   --input PATH, --also PATH   files or data directories that the command reads
#   --listing FOLDER            a corpus whose files it lists; may be repeated
#   --store DIR                 keep the results there, shared with other experiments, and make DIR a link
#   --cmd CMD                   the launcher
set -euo pipefail

input=
also=
listing=()
store=
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# >= 2)) || usage_error

# The stamp leaves out the paths, so that it holds for a copy, and for another experiment.
command=("${@:2}") described=()
for word in "${command[@]}"; do
  [[ $word && ($word == "$1" || $word == "$input" || $word == "$also") ]] || described+=("$word")
done
begin_step command "$1" --log "../$(basename -- "$1")" --value "command=${described[*]}" \
  --input "input=$input" --input "input=$also" "${listing[@]/#/--listing=}"
for index in "${!command[@]}"; do
  [[ ${command[index]} != "$1" ]] || command[index]=$dest
done
"${launcher[@]}" "$dest.log" "${command[@]}"
show_log "$dest.log"
end_step
