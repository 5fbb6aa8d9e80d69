# shellcheck shell=bash disable=SC2034,SC2154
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

# open_experiment: keeps a second run out of $exp, and sets the options that the stages share.
# Steps write to $data and $feats, inside $exp, which get links into $data_store and $feats_store.
open_experiment() {
  [[ $stage == 0 || -d $data_store ]] || die "$data_store is missing; start from an earlier --stage"
  # shellcheck source=steps/holding.sh
  . steps/holding.sh
  hold experiment "$exp"
  data=$exp/data feats=$exp/feats
  making=(--nj "$nj" --cmd "$train_cmd" --store "$data_store")
  extracting=(--nj "$nj" --cmd "$train_cmd" --store "$feats_store" --compress "$compress")
  decoding=(--nj "$nj" --cmd "$decode_cmd")
  configured=(--train-config "$train_config" --set "$set")
  training=(--cmd "$cuda_cmd" --num-gpus "$num_gpus" --num-nodes "$num_nodes" "${configured[@]}")
  test_labels=() test_models=() test_data=() test_dirs=()
}

# train_stages OPTION...: stages 3 and 4, given the options and the data of steps/train.sh.
train_stages() {
  if at_stage 3 training; then steps/train.sh "${training[@]}" "$@" "$exp/train"; fi
  if at_stage 4 averaging; then
    steps/average.sh --cmd "$train_cmd" "${configured[@]}" -- "$exp/train" "$exp/trained.safetensors"
  fi
}

# adapt_stages MODEL OPTION...: stages 5 and 6, likewise.
adapt_stages() {
  if at_stage 5 adaptation; then steps/train.sh "${training[@]}" --init "$@" "$exp/adapt"; fi
  if at_stage 6 averaging; then
    steps/average.sh --cmd "$train_cmd" "${configured[@]}" --section adaptation \
      -- "$exp/adapt" "$exp/adapted.safetensors"
  fi
}

# add_test LABEL MODEL DATA DIR: a test for infer_tests (stage 7) and score_tests (stage 8).
add_test() { test_labels+=("$1") test_models+=("$2") test_data+=("$3") test_dirs+=("$4"); }

infer_tests() {
  local n
  for n in "${!test_dirs[@]}"; do
    steps/infer.sh "${decoding[@]}" -- "${test_models[n]}" "${test_data[n]}" "${test_dirs[n]}"
  done
}

# score_tests [OPTION...]: given options of steps/report.sh.
score_tests() {
  local n
  for n in "${!test_dirs[@]}"; do
    steps/report.sh --cmd "$decode_cmd" --exp "$exp" --label "${test_labels[n]}" "$@" \
      -- "${test_data[n]}" "${test_dirs[n]}"
  done
}
