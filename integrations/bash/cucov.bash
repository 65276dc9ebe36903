# shellcheck shell=bash
# Completion for cucov. Commands and flags come from its --help, so they are always those of the installed version.

_cucov_commands() { "$cucov" --help 2>/dev/null | sed -n '/^usage/,/^"/s/^  \([a-z]\{1,\}\)  .*/\1/p'; }

# Prints each flag of a command on a line of its own, followed by the name of its value if it takes one.
_cucov_flags() {
  "$cucov" help "$1" 2>/dev/null | sed -nE 's/^  ((-.), )?(--[a-z-]+)([ =]([A-Za-z][^ ]*))?  .*/\3 \5\n\2 \5/p'
}

_cucov_value_of() {
  local flag value
  while read -r flag value; do
    if [[ $flag == "$2" ]]; then echo "$value"; fi
  done < <(_cucov_flags "$1")
}

# Offers the lines of standard input. Names from a database are data, so they must not pass through compgen -W.
_cucov_offer() {
  local choice
  compopt +o default 2>/dev/null
  while IFS= read -r choice; do
    printf -v choice %q "$choice"
    if [[ $choice == "$typed"* ]]; then COMPREPLY+=("$choice"); fi
  done
}

_cucov_choices() { _cucov_offer < <(printf '%s\n' "$@"); }

_cucov_column() {
  _cucov_offer < <("$cucov" query ${database:+--db "$database"} --format csv "$1" 2>/dev/null |
    sed -E '1d; s/\r$//; s/^"(.*)"$/\1/; s/""/"/g')
}

_cucov_value() {
  case $1:$2 in
    nvcc:--level) _cucov_choices line branch condition mcdc ;;
    report:--format) _cucov_choices text html markdown github lcov cobertura json ;;
    diff:--format) _cucov_choices text json markdown ;;
    *:--format) _cucov_choices table csv json ;;
    *:--side) _cucov_choices device host ;;
    *:--run | *:--into) _cucov_column 'SELECT name FROM runs' ;;
    *:--test) _cucov_column 'SELECT test FROM tests WHERE run_id = :run' ;;
    *:--arch) _cucov_column 'SELECT DISTINCT arch FROM process_gpus' ;;
  esac
}

# Whatever this leaves empty, bash fills with file names.
_cucov() {
  local cucov=${1/#\~\//$HOME/} typed=$2 command='' database='' pending='' word i
  COMPREPLY=()
  # Bash splits --flag=value into three words.
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == = ]]; then
      continue
    elif [[ $pending ]]; then
      if [[ $pending == --db ]]; then database=${word/#\~\//$HOME/}; fi
      pending=''
    elif [[ $word == -- ]] || [[ ! $command && ${word##*/} =~ (^|-)(nvcc|g?cc|[gc]\+\+|clang(\+\+)?)[-.0-9]*$ ]]; then
      if ((i + 1 == COMP_CWORD)) && [[ $command =~ ^(run|build)$ && $typed != */* ]]; then
        _cucov_offer < <(compgen -c -- "$typed")
      fi
      return
    elif [[ $word == -* ]]; then
      if [[ $(_cucov_value_of "${command:-nvcc}" "$word") ]]; then pending=$word; fi
    elif [[ ! $command ]]; then
      command=$word
    fi
  done

  if [[ $pending ]]; then
    _cucov_value "${command:-nvcc}" "$pending"
  elif [[ $typed == -* ]]; then
    _cucov_offer < <(_cucov_flags "${command:-nvcc}" | grep -o '^--[a-z-]*')
    [[ $command ]] || _cucov_choices --help --version
  elif [[ ! $command && $COMP_CWORD -gt 1 ]]; then
    [[ $typed == */* ]] || _cucov_choices build nvcc
  elif [[ ! $command || $command == help ]]; then
    [[ $typed == */* ]] || _cucov_offer < <(_cucov_commands)
  elif [[ $command == diff ]]; then
    _cucov_value diff --run
  fi
}

complete -o default -F _cucov cucov
