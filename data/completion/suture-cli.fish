# suture-cli --complete says what a word can become, or exits with 1 where a file belongs.

function __suture_cli_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor | string replace -r '^~/' $HOME/)
    set -l word (commandline --current-token --cut-at-cursor | string unescape)
    $words[1] --complete $words[2..-1] "$word" 2>/dev/null
end

complete -c suture-cli --no-files --arguments '(__suture_cli_complete)'
complete -c suture-cli --force-files --condition 'not __suture_cli_complete >/dev/null'
