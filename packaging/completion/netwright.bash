# The program knows its commands, edits and flags. Where it offers nothing, files are completed.
_netwright() {
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _netwright netwright
