#!/usr/bin/env bash
# Decode two-channel calls once, and find the speech on each side.
#
# Usage: steps/segment.sh [options] CALLS SIDES
#  e.g.: steps/segment.sh --nj 32 data/calls data/sides
#
# See eend segment --help for what CALLS may hold.
#   --detector D        network (the bundled model; default), or level
#   --skip-bad true     name unreadable calls and go on without them
#   --store DIR         keep the results there, shared with other experiments, and make SIDES a link
#   --nj N, --cmd CMD   jobs (2), and the launcher
set -euo pipefail

detector=network
skip_bad=false
nj=2
store=
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=steps/call_jobs.sh
. "$(dirname "$0")/call_jobs.sh"
(($# == 2)) || usage_error

[[ $detector =~ ^(network|level)$ ]] || die "--detector $detector: choose network or level"
model=()
[[ $detector == level ]] || model=(--model bundled)

begin_step calls "$2" --log log/segment --input "calls=$1" "${model[@]}"
run_on_calls "$1" eend segment "--detector=$detector"
end_step
