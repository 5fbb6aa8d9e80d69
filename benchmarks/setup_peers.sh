#!/usr/bin/env bash
# Install the peers into .venv-peers, unless it is up to date. The rows that need them call this.
#
# Usage: benchmarks/setup_peers.sh
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
venv=$here/../.venv-peers
wanted=$(cat "$here"/peers/requirements*.txt)
[[ ! -f $venv/installed || $(<"$venv/installed") != "$wanted" ]] || exit 0

python3 -m venv "$venv"
install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }
# torch goes first and alone, so that no peer's own range picks another build of it.
install "$(grep '^torch==' "$here/peers/requirements.txt")"
install -r "$here/peers/requirements.txt"
install --no-deps -r "$here/peers/requirements-no-deps.txt"
echo "$wanted" >"$venv/installed"
