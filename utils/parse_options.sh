# shellcheck shell=bash
# Source this after setting defaults. "--foo-bar VALUE" or "--foo-bar=VALUE" sets foo_bar, and
# the remaining arguments are left in "$@". Values are never evaluated.
#
#   A default of true or false takes only those; a default that is a number takes only numbers.
#   An option whose default is an array may be repeated; each value that is not empty is added.
#   --config FILE  sources a shell file first, so that the other options override it.
#   --help         prints the comment block at the top of the calling script.
#
# The caller may use print_usage, usage_error (usage, status 2) and die MESSAGE (status 1).

print_usage() {
  local line script=$0
  [[ -f $script ]] || script=${0##*/} # it has changed into its own folder
  while IFS= read -r line && [[ $line == '#'* ]]; do
    [[ $line == '#!'* || $line == '# shellcheck '* ]] && continue
    line=${line#'#'}
    printf '%s\n' "${line# }"
  done <"$script"
}

usage_error() {
  print_usage >&2
  exit 2
}

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

_option_error() {
  printf '%s: %s; see %s --help\n' "$0" "$*" "$0" >&2
  exit 2
}

# Locals start with an underscore, which no option can, so that they hide none of the caller's.
_is_array() { [[ $(declare -p -- "$1" 2>/dev/null) == 'declare -a'* ]]; }

_check_option() {
  local _name=${1#--} _number='^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$'
  _name=${_name//-/_}
  if ! [[ $_name =~ ^[[:lower:]][[:lower:][:digit:]_]*$ ]] || ! { [[ ${!_name+set} ]] || _is_array "$_name"; }; then
    _option_error "unknown option $1"
  fi
  (($# == 2)) || _option_error "$1 needs a value"
  if _is_array "$_name"; then
    return
  elif [[ $_name =~ ^(stage|stop_stage|nj)$ ]]; then # these go into shell arithmetic
    [[ $2 =~ ^-?(0|[1-9][0-9]*)$ ]] || _option_error "$1 takes a whole number, not '$2'"
  elif [[ ${!_name} =~ ^(true|false)$ ]]; then
    [[ $2 =~ ^(true|false)$ ]] || _option_error "$1 takes true or false, not '$2'"
  elif [[ ${!_name} =~ $_number ]]; then
    [[ $2 =~ $_number ]] || _option_error "$1 takes a number, not '$2'"
  fi
}

_option_names=()
_option_values=()
while [[ ${1:-} == --* || ${1:-} == -h ]]; do
  case $1 in
    --) shift && break ;;
    -h | --help) print_usage; exit 0 ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
  esac
  if [[ $1 == --config ]]; then
    [[ -f ${2:-} ]] || _option_error "--config: no such file '${2:-}'"
    [[ $2 != *.yaml && $2 != *.yml ]] || _option_error "--config takes a shell file, not YAML"
    _option_file=$2
    [[ $_option_file == */* ]] || _option_file=./$2 # or PATH would be searched
    # shellcheck source=/dev/null
    . "$_option_file"
  else
    _check_option "${@:1:2}"
    _option_names+=("${1#--}")
    _option_values+=("$2")
  fi
  shift 2
done
for ((_option = 0; _option < ${#_option_names[@]}; _option++)); do
  _option_name=${_option_names[_option]//-/_}
  if _is_array "$_option_name"; then
    [[ ${_option_values[_option]} ]] || continue
    _option_all="${_option_name}[@]"
    _option_old=(${!_option_all+"${!_option_all}"})
    _option_name+="[${#_option_old[@]}]"
  fi
  printf -v "$_option_name" %s "${_option_values[_option]}"
done
unset _option _option_all _option_file _option_name _option_old _option_names _option_values
