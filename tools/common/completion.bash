# shellcheck shell=bash
# Bash completion, installed under each tool's name. It reads the tool's own --help.
_greypipe() {
    local word=$2 previous=$3 help known
    help=$("$1" --help 2>/dev/null)
    if [[ $word == -* ]]; then
        known=$(sed -nE 's/^  (-., )?(--?[a-z][-a-z0-9]*).*/\2/p' <<<"$help")
    else
        known=$(awk -v option="$previous" '$1 == option && gsub(/\|/, " ", $2) { print $2 }' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$known" -- "$word")
}
complete -o default -F _greypipe "${BASH_SOURCE[0]##*/}"
