# shellcheck shell=bash
# How a script holds its results. "eend step" runs beside it: that refuses a user's files and a
# second writer, clears out stale results, and lets go when the script ends, however it ends.

checking_only() { [[ ${EEND_CHECK_ONLY:-} == true ]]; }

# hold KIND DEST [OPTION...]: see eend step --help. Sets has_work, and dest to where the results
# really go, which with $store set is in that folder.
hold() {
  local options=("${@:3}" ${store:+"--store=$store"}) from note
  if checking_only; then options+=(--check-only); fi
  coproc _holder {
    trap - INT
    exec eend step "$1" "${options[@]}" -- "$2"
  }
  from=${_holder[0]:-} _to_holder=${_holder[1]:-} _holder_pid=$!
  # shellcheck disable=SC2034
  { IFS= read -rd '' has_work && IFS= read -rd '' dest && IFS= read -rd '' note; } \
    2>/dev/null <&"$from" || exit 1 # it has said why
  [[ -z $note ]] || echo "$note"
}

# begin_step KIND DEST [OPTION...]: the same, but exits if the results are up to date.
begin_step() {
  hold "$@"
  $has_work || { end_step && exit 0; }
}

# end_step: stamps the results as finished.
end_step() {
  echo "done" >&"$_to_holder"
  wait "$_holder_pid" || exit
}
