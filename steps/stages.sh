# shellcheck shell=bash
# For a recipe's run.sh, which has set stage and stop_stage:  if at_stage 3 training; then ...; fi
#
# The stages before --stage are entered too, but their steps only check that their results were
# made with the present settings. Guard any other work in a stage with: if working; then ...; fi

check_stages() {
  ((${stage:?} >= 0 && stage <= ${stop_stage:?} && stage <= 8)) ||
    die "--stage $stage leaves nothing to run; give one from 0 to 8, and not past --stop-stage"
}

at_stage() {
  (($1 <= ${stop_stage:?})) || return 1
  export EEND_CHECK_ONLY=true
  if (($1 >= ${stage:?})); then
    EEND_CHECK_ONLY=false
    echo "== stage $1: $2"
  fi
}

working() { [[ $EEND_CHECK_ONLY == false ]]; }

# absolute VARIABLE...: makes each path that is set absolute, so that run.sh may change folder.
absolute() {
  local name
  for name; do
    [[ -z ${!name} || ${!name} == /* ]] || printf -v "$name" %s "$PWD/${!name}"
  done
}
