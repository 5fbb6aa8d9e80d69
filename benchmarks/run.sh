#!/usr/bin/env bash
# Measure cb-eend beside its peers and print a Markdown table. --help lists the rows and options.
#
# Usage: benchmarks/run.sh [options] [ROW...]
#  e.g.: benchmarks/run.sh --rounds 3 cb_step score
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=utils/env.sh
. "$root/utils/env.sh"
PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} exec python3 -m benchmarks "$@"
