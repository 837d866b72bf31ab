# shellcheck shell=bash
# Sourced by the fan-outs that train on some runs and score on others.
source "$(dirname "${BASH_SOURCE[0]}")/fan-out.bash"

# Sets `start` and `skip` from --fit-start. A measured first row is noisy, so by default each
# held-out run's start is estimated from all of it.
take_fit_start() {
    start=(--fit-start all) skip=()
    [[ ${option[fit-start]-all} != all ]] || return 0
    count_option fit-start '' 0
    start=()
    ((${option[fit-start]} == 0)) ||
        start=(--fit-start "${option[fit-start]}") skip=(--skip "${option[fit-start]}")
}

# tidy RECORD...: the records as one plain stream of the model's own columns, `run` first.
tidy() {
    sample "$model" "$@" "${reading[@]}" --plain --quiet
}

# job_score TRAINING HELD-OUT: trains on one file and writes the score on the other.
job_score() {
    train "$model" "$1" --threads 1 --quiet "${passed[@]}" |
        simulate "$model" "$2" -w - "${start[@]}" --threads 1 --quiet |
        score "$2" "${skip[@]}" --quiet
}

# score_table HEADING LABEL...: the jobs' scores under one header, and a row for each that failed.
score_table() {
    local heading=$1 labels=("${@:2}") header number
    header=$(gzip -dc <"$scratch/results/${finished[0]}" | sed -n 1p)
    echo "$heading,status,$header"
    for number in "${finished[@]}"; do
        gzip -dc <"$scratch/results/$number" | sed "1d; s/^/${labels[number - 1]},ok,/"
    done
    for number in "${failed[@]}"; do
        echo "${labels[number - 1]},failed,${header//[^,]/}"
    done
}
