#!/usr/bin/env bash
# Train a model, or adapt one. Run it again to resume.
#
# Usage: steps/train.sh [options] FEATS... EXP
#        steps/train.sh [options] --online true SPEECH EXP
#  e.g.: steps/train.sh --train-config conf/CB.yaml --valid feats/dev feats/S1 feats/R2 exp/cb/train
#
#   --train-config YAML, --set "SECTION.KEY=V ..."
#   --valid FEATS        measured after each epoch
#   --init MODEL         adapt this model, or "bundled", with the configuration's adaptation settings
#   --online true        simulate conversations while training, with --noise, --music, --rirs and --turns
#   --bank DIR           with --online: keep the prepared speech here, for later runs and trainings
#   --num-gpus N         on each node, a process each (default: one process, on what $cmd gives it)
#   --num-nodes N
#   --nj N               processes on each node, if not one a GPU
#   --cmd CMD            the launcher
set -euo pipefail

train_config=
set=
valid=
init=
online=false
noise=
music=
rirs=
turns=
bank=
num_gpus=0
num_nodes=1
nj=1
cmd=run.py

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
(($# >= 2)) || usage_error
exp=${*: -1} data=("${@:1:$#-1}")
[[ $num_gpus$num_nodes =~ ^[0-9]+$ ]] || die "--num-gpus and --num-nodes take whole numbers"

options=("${settings[@]}" ${valid:+"--valid=$valid"} ${init:+"--init=$init"})
if $online; then
  (($# == 2)) || usage_error
  options+=("--speech=$1" ${noise:+"--noise=$noise"} ${music:+"--music=$music"})
  options+=(${rirs:+"--rirs=$rirs"} ${turns:+"--turns=$turns"} ${bank:+"--bank=$bank"})
else
  options+=("${data[@]/#/--train=}")
fi
if ((num_gpus > 0)); then launcher+=(--gpu "$num_gpus") nj=$num_gpus options+=(--device=cuda); fi
if ((num_nodes > 1)); then launcher+=(--nodes "$num_nodes"); fi

# Bad input is found here, not after a wait in a cluster's queue.
status=0
eend train "${options[@]}" --check -- "$exp" || status=$?
if ((status == 0)); then checking_only || echo "$exp is up to date"; fi
((status == 3)) || exit "$status"
if checking_only; then die "$exp is missing or unfinished; start from an earlier --stage"; fi

hold training "$exp" --log log/train --log log/earlier
log=$exp/log/train.log
mkdir -p -- "$exp/log"
[[ ! -s $log ]] || cat -- "$log" >>"$exp/log/earlier.log"
: >"$log"
echo "training; the log is $log"
if [[ -t 1 ]]; then
  tail -F -- "$log" 2>/dev/null > >(grep --line-buffered '^eend train') &
  trap 'kill $! 2>/dev/null' EXIT
fi
"${launcher[@]}" "$log" eend train "${options[@]}" --processes "$nj" --nodes "$num_nodes" -- "$exp"
[[ -t 1 ]] || show_log "$log" | tail -n 3
