#compdef suture
# The options are those that suture --help lists.

_arguments '*:model:_files' -- '*=*:file:_files'
