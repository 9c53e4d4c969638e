# shellcheck shell=bash
# The options are those that suture --help lists. Every other word is a file.

_suture() {
  COMPREPLY=()
  if [[ $2 == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$(suture --help | grep -oE -- '--[a-z][a-z-]*')" -- "$2")
  fi
}

complete -o default -F _suture suture
