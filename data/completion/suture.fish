# The options are those that suture --help lists. Every other word is a file.

for line in (suture --help)
    set -l parts (string match -r -- '^  (?:-\w, )?--([a-z-]+)(=\S+)?\s+(.*)' $line)
    or continue
    if string match -q -- '=*' $parts[3]
        complete -c suture -l $parts[2] -d $parts[-1] --require-parameter
    else
        complete -c suture -l $parts[2] -d $parts[-1]
    end
end
