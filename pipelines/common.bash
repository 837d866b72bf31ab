# shellcheck shell=bash disable=SC2034
# Sourced by every pipeline: finds the tools, reads options, and delivers the result.
set -eu -o pipefail
shopt -s extglob inherit_errexit
export LC_ALL=C

GREYPIPE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
for folder in "${GREYPIPE_BIN:-}" "$GREYPIPE/bin" "$GREYPIPE/../build/bin"; do
    [[ -d $folder ]] && GREYPIPE_BIN=$(realpath "$folder") && PATH=$GREYPIPE_BIN:$PATH && break
done
export GREYPIPE

declare -A option=() # by long name; a flag holds "yes"
operands=()
renames=() # each --column, as given
reading=() # those, --dt and --merge
passed=()  # what follows --
quiet=()
owes_stream='' # the result has not begun to appear on standard output

complain() {
    echo "${0##*/}: $*" >&2
}

note() {
    [[ ${option[quiet]-} ]] || complain "$@"
}

# die MESSAGE [STATUS]
die() {
    complain "$1"
    exit "${2:-2}"
}

# Like a tool, a pipeline that fails leaves an unfinished gzip stream.
finish() {
    local status=$? child
    for child in $(jobs -pr); do
        kill "$child" || true
        wait "$child" || true
    done 2>/dev/null
    rm -rf "$scratch"
    if ((status != 0)) && [[ $owes_stream && ! ${option[output]-} && ! -t 1 ]]; then
        printf '\x1f\x8b\x08\0\0\0\0\0\0\x03' 2>/dev/null
    fi
    exit "$status"
}
scratch=$(mktemp -d)
trap finish EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# read_options LETTERS NAMES ARGUMENT...: the script's own options, in the form of getopt(1).
# --help prints the comment that heads the script.
read_options() {
    local letters=$1 names=$2 own=() parsed name
    local -A long=([-o]=output [-p]=plain [-q]=quiet [-h]=help [-w]=weights [-j]=jobs [-S]=sshlogin)
    shift 2
    while (($#)) && [[ $1 != -- ]]; do
        own+=("$1") && shift
    done
    passed=("${@:2}")
    owes_stream=yes
    parsed=$(getopt -n "${0##*/}" -o "o:pqh$letters" -l "output:,plain,quiet,help,$names" -- "${own[@]}") || exit 2
    eval "set -- $parsed"
    while [[ $1 != -- ]]; do
        name=${long[$1]-${1##*(-)}}
        if [[ ,output:,$names, == *,$name:,* || $letters == *$name:* ]]; then
            [[ $name != column ]] || renames+=("$1" "$2")
            [[ $name == sshlogin ]] && option[$name]+=${option[$name]+,}$2 || option[$name]=$2
            shift 2
        else
            option[$name]=yes
            shift
        fi
    done
    operands=("${@:2}")
    options_for reading dt
    reading+=("${renames[@]}" ${option[merge]+--merge})
    if [[ ${option[help]-} ]]; then
        sed -n '2,/^[^#]/s/^# \?//p' "$0"
        exit 0
    fi
    [[ ${option[output]-} != - ]] || unset 'option[output]'
    [[ ! ${option[quiet]-} ]] || quiet=(--quiet)
    ((${#operands[@]})) || die "no model named; see --help"
    for name in "${operands[@]}" "${option[held-out]-}" "${option[test]-}"; do
        [[ ! -f $name || ! $name -ef ${option[output]-} ]] || die "-o $name would replace an input"
    done
}

# count_option NAME DEFAULT [LEAST]: checks a whole number and leaves it in option[NAME].
count_option() {
    option[$1]=${option[$1]-$2}
    if [[ ! ${option[$1]} =~ ^(0|[1-9][0-9]{0,5})$ ]] || ((option[$1] < ${3:-1})); then
        die "--$1: '${option[$1]}' is not a whole number from ${3:-1} to 999999"
    fi
}

# options_for ARRAY NAME...: fills the array with those of the options that were given.
options_for() {
    local -n words=$1
    local name
    words=()
    for name in "${@:2}"; do
        [[ ! ${option[$name]-} ]] || words+=("$( ((${#name} > 1)) && echo -)-$name" "${option[$name]}")
    done
}

refuse_checkpoint() {
    [[ " ${passed[*]}" != *" --checkpoint"* ]] || die "several jobs cannot share a --checkpoint"
}

# Sets `model` and `records` from the operands. Pipes are saved, since several jobs read them.
take_model_and_records() {
    local file
    model=${operands[0]} records=("${operands[@]:1}")
    ((${#records[@]})) || records=(-)
    for file in "${!records[@]}"; do
        if [[ ${records[file]} == - || -p ${records[file]} || ${records[file]} == /dev/* ]]; then
            cat "${records[file]}" >"$scratch/input$file"
            records[file]=$scratch/input$file
        fi
        [[ -f ${records[file]} && -r ${records[file]} ]] || die "cannot read ${records[file]}"
    done
}

# deliver FILE: the finished result goes to standard output or, whole, to the file of -o.
deliver() {
    local target=${option[output]-} convert=(cat) draft
    if [[ ${option[plain]-} || ${target,,} == *.csv || (! $target && -t 1) ]]; then
        convert=(gzip -dcf)
    fi
    owes_stream=''
    if [[ ! $target ]]; then
        "${convert[@]}" <"$1"
    elif [[ -e $target && ! -f $target || $target == /dev/* ]]; then
        "${convert[@]}" <"$1" >>"$target"
    else
        target=$(realpath -m -- "$target") && draft=$target.$$.draft
        if ! { "${convert[@]}" <"$1" >"$draft" && mv -f -- "$draft" "$target"; }; then
            rm -f -- "$draft"
            die "cannot write ${option[output]}" 1
        fi
    fi
}
