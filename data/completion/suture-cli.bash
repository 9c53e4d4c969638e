# shellcheck shell=bash
# suture-cli --complete says what a word can become, or exits with 1 where a file belongs.

_suture_cli() {
  local line=${COMP_LINE:0:COMP_POINT} word='' quote='' words=() char candidates candidate i

  # COMP_WORDS is split at "=" and ":" and keeps its quotes, so the line is split anew.
  for ((i = 0; i < ${#line}; i++)); do
    char=${line:i:1}
    if [[ $char == "$quote" ]]; then
      quote=''
    elif [[ $char == \\ && $quote != \' ]]; then
      i=$((i + 1))
      word+=${line:i:1}
    elif [[ -z $quote && $char == [\'\"] ]]; then
      quote=$char
    elif [[ -z $quote && $char == [[:space:]] ]]; then
      [[ -z $word ]] || words+=("${word/#\~\//$HOME/}")
      word=''
    else
      word+=$char
    fi
  done

  COMPREPLY=()
  candidates=$("${words[0]}" --complete "${words[@]:1}" "$word" 2>/dev/null) || compopt -o default
  while IFS=$'\t' read -r candidate _; do
    # Bash replaces only $2, the end of the word.
    [[ -z $candidate ]] || COMPREPLY+=("$2${candidate#"$word"}")
  done <<<"$candidates"
}

complete -F _suture_cli suture-cli
