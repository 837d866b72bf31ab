# shellcheck shell=bash disable=SC2034
# Sourced by the pipelines that run jobs under GNU parallel, here or on other machines.
#
# Every job unpacks one archive that holds the model's files and the data, each under its full
# path, and runs in the copy of the current folder. So includes work wherever the job lands, and
# a local job differs in nothing from a remote one.
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

readonly PARALLEL_LETTERS=j:S: PARALLEL_NAMES=jobs:,sshlogin:,sshloginfile:
tree=$scratch/archive/files
here=$(pwd -P)
JOB_FOLDER=''
finished=() failed=() # the numbers of the jobs, from 1

# Copies a file into the archive. Leaves in `packed` its name for a job.
pack() {
    local path=$1
    [[ $path == /* ]] || path=$here/$path
    mkdir -p -- "$tree$here" "$tree${path%/*}"
    [[ -e $tree$path ]] || install -m 644 -- "$path" "$tree$path"
    packed=$(realpath --relative-to="$tree$here" -- "$tree$path")
    [[ $packed != -* ]] || packed=./$packed
}

# pack_words ARRAY: packs every file that its words name, and rewrites them for a job.
pack_words() {
    local -n list=$1
    local i
    for i in "${!list[@]}"; do
        if [[ -f ${list[i]} ]]; then
            pack "${list[i]}" && list[i]=$packed
        elif [[ ${list[i]} == --*=* && -f ${list[i]#*=} ]]; then
            pack "${list[i]#*=}" && list[i]=${list[i]%%=*}=$packed
        fi
    done
}

# Packs `model` with its includes and tables. Leaves their names for a job in `model_files`.
pack_model() {
    local listed file copy top
    listed=$(sample "$model" --list-files)
    model_files=()
    while IFS= read -r file; do
        pack "$file"
        model_files+=("$packed") copy=$tree$here/$packed
        top=$(realpath --relative-to="${copy%/*}" -- "$tree")
        sed -i -E "s#\\b(include|from)([[:space:]]*)\"/#\\1\\2\"$top/#" "$copy"
    done <<<"$listed"
    model=${model_files[0]}
}

# fan_out NOUN 'VARIABLE...' ITEM...: runs the function `job ITEM` for each item, with those
# variables and the functions named job_*. It finds the files of $scratch/archive in $JOB_FOLDER.
# Job N's output, a gzip stream, is $scratch/results/N.
fan_out() {
    local noun=$1 items=("${@:3}") archive=greypipe-${scratch##*.}.tar variables hosts number
    read -ra variables <<<"$2"
    refuse_checkpoint
    command -v parallel >/dev/null || die "this needs GNU parallel"
    {
        echo 'set -eu -o pipefail; shopt -s inherit_errexit; export LC_ALL=C'
        # shellcheck disable=SC2016
        printf 'PATH=${GREYPIPE_BIN:-%q}:$PATH\n' "${GREYPIPE_BIN:-$GREYPIPE/bin}"
        declare -p "${variables[@]}"
        # shellcheck disable=SC2046
        declare -f job $(compgen -A function job_)
        # shellcheck disable=SC2016
        printf 'JOB_FOLDER=$PWD; cd %q; job "$1"\n' "files$here"
    } >"$scratch/archive/job"
    tar -cf "$scratch/$archive" -C "$scratch/archive" .

    [[ ! -f ${option[sshloginfile]-} ]] || option[sshloginfile]=$(realpath -- "${option[sshloginfile]}")
    options_for hosts jobs sshlogin sshloginfile
    [[ ! ${option[sshlogin]-}${option[sshloginfile]-} ]] || hosts+=(--basefile "$archive" --cleanup)
    [[ ${option[quiet]-} || ! -t 2 ]] || hosts+=(--bar)
    # shellcheck disable=SC2016
    local unpack='work=$(mktemp -d) && trap "rm -rf \"\$work\"" EXIT && tar -xmf "$1" -C "$work" &&
        cd "$work" && bash job "$2"'
    mkdir "$scratch/results"
    : >"$scratch/log"
    env -C "$scratch" parallel "${hosts[@]}" --joblog log --results 'results/{#}' \
        --quote bash -c "${unpack//$'\n'/}" job "$archive" {} ::: "${items[@]}" >/dev/null &
    # In the background, a signal to this script reaches it at once. Its status is of no use: the
    # log tells which jobs finished, even if it was killed.
    wait $! || true

    for ((number = 1; number <= ${#items[@]}; number++)); do
        if awk -F'\t' -v job="$number" '$1 == job { good = $7 == 0 && $8 == 0 } END { exit !good }' \
            "$scratch/log" && gzip -t <"$scratch/results/$number" 2>/dev/null; then
            finished+=("$number")
        else
            failed+=("$number")
            complain "$noun ${items[number - 1]} failed: $(cause_of_failure "$number")"
        fi
    done
    ((${#finished[@]})) || die "every job failed" "$(awk -F'\t' '
        NR > 1 && $7 == 2 { bad_input++ } END { print (bad_input && bad_input == NR - 1 ? 2 : 1) }' "$scratch/log")"
}

cause_of_failure() {
    grep -sv '^$' "$scratch/results/$1.err" | sed '2,$s/^/    /' | tail -n 8 | grep . ||
        echo "it was killed or never ran"
}

# The last word of a pipeline: a result that lacks a job is no success.
conclude() {
    ((${#failed[@]} == 0)) ||
        die "${#failed[@]} of $((${#failed[@]} + ${#finished[@]})) jobs failed; the result is from the rest" 1
}
