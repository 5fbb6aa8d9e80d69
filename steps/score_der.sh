#!/usr/bin/env bash
# Score a hypothesis: DER with its three parts, and JER, for each recording and pooled.
#
# Usage: steps/score_der.sh [options] REF HYP...
#  e.g.: steps/score_der.sh --collar 0.25 --uem data/test/uem data/test/rttm exp/test/rttm
#
# REF and HYP are each an RTTM, a folder of RTTMs or a data directory. Several HYP are compared.
#   --collar S               seconds unscored on each side of a reference boundary (0.25)
#   --uem FILE               the times to score (REF/uem, if it exists and --region is not given)
#   --region R               without a UEM: union (default), or reference as in md-eval
#   --ignore-overlap [true]  leave out the reference's overlaps
#   --by-num-speakers [true] add a table with a row for each number of reference speakers
#   --json [true]            print one JSON object
#   --report FILE            also write an HTML page
#   --history FILE           a history.jsonl for the report's curves; may be repeated
set -euo pipefail

collar=0.25
uem=
region=
ignore_overlap=false
by_num_speakers=false
json=false
report=

# parse_options.sh knows neither bare switches nor repeated options, which eend score has.
options=()
passed_on=()
while [[ ${1:-} == --?* ]]; do
  if [[ $1 =~ ^--(ignore[-_]overlap|by[-_]num[-_]speakers|json)$ && ! ${2:-} =~ ^(true|false)$ ]]; then
    options+=("$1" true) && shift
  elif [[ $1 == --history=* ]]; then
    passed_on+=("$1") && shift
  elif [[ $1 == *=* || $# -eq 1 ]]; then
    options+=("$1") && shift
  elif [[ $1 == --history ]]; then
    passed_on+=("$1=$2") && shift 2
  else
    options+=("$1" "$2") && shift 2
  fi
done
set -- ${options[@]+"${options[@]}"} "$@"

# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/../utils/parse_options.sh"
(($# >= 2)) || usage_error
# shellcheck source=utils/env.sh
. "$(dirname "$0")/../utils/env.sh"

passed_on+=("--collar=$collar")
if $ignore_overlap; then passed_on+=(--ignore-overlap); fi
if $by_num_speakers; then passed_on+=(--by-num-speakers); fi
if $json; then passed_on+=(--json); fi
exec eend score "${passed_on[@]}" ${uem:+"--uem=$uem"} ${region:+"--region=$region"} \
  ${report:+"--report=$report"} -- "$@"
