#compdef suture-cli
# suture-cli --complete says what a word can become, or exits with 1 where a file belongs.

local output line
local -a before=("${(@Q)words[1,CURRENT-1]}") candidates
before=("${(@)before/#\~\//$HOME/}")

if ! output=$($before[1] --complete "${(@)before[2,-1]}" "$PREFIX" 2>/dev/null); then
  compset -P 1 '--*='
  _files
  return
fi
for line in ${(f)output}; do
  candidates+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:}${line#*$'\t'}")
done
_describe argument candidates
