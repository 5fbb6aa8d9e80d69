# shellcheck shell=bash disable=SC2154
# For steps that work through calls in parallel, after begin_step, with nj and skip_bad set.

# run_on_calls SRC COMMAND...: "COMMAND PART_IN PART_OUT" on each part, joined into $dest.
# The parts under $dest/parts hold the audio.
run_on_calls() {
  local source=$1 split=$dest/.cb-eend/scratch/split command=("${@:2}") parts=() count number
  if $skip_bad; then command+=(--skip-bad); fi
  count=$(eend split-data "--out-dir=$split" -- "$source" "$nj")
  "${launcher[@]}" "JOB=1:$count" "$dest/log/${command[1]}.JOB.log" \
    "${command[@]}" -- "$split/JOB" "$dest/parts/JOB"
  for ((number = 1; number <= count; number++)); do
    parts+=("$dest/parts/$number")
    show_log "$dest/log/${command[1]}.$number.log" | grep '^eend ' >&2 || true # its warnings
  done
  eend combine-data -- "$dest" "${parts[@]}"
}
