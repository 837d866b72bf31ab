#!/bin/bash
# How train is driven: stages, starts, sets of weights, threads and errors.
source "$(dirname "$0")/../harness.bash"
source "$ROOT/tests/fit.bash"

cost() {
    cells value fit.cost <"${1:-weights}"
}

test_pendulum_reaches_the_noise_floor_and_the_truth() {
    with_pendulum
    fit grey.model record.csv.gz
    expect_near "$(cost)" 1 0.06
    expect_params 0.002 stiffness=4
    expect_match '^train: tau 1: mean square' log
}

test_stages_chain_through_pipes() {
    with_pendulum
    train -q grey.model record.csv.gz --until 0.1 >early
    expect_equal "$(cells value fit.tau <early)" 0.10000000000000001
    train -q grey.model record.csv.gz -w early --until 0.4 | fit grey.model record.csv.gz -w -
    expect_near "$(cost)" 1 0.06
    # The last job took up the path, and did not begin it again.
    expect_that "$(sed -n 's/^train: tau \([^:]*\):.*/\1/p' log | head -1)" '>' 0.4
    expect_that "$(cells value fit.stage.1.tau <weights)" '<' 0.1
}

test_the_best_of_joined_sets_is_picked() {
    with_pendulum
    train -q grey.model record.csv.gz --no-homotopy --iterations 1 >poor
    cat poor weights.csv.gz poor | fit grey.model record.csv.gz -w - --iterations 0
    expect_match 'set 2 of 3' log
    expect_equal "$(cells value stiffness <weights)" "$(cells value stiffness <weights.csv.gz)"
}

test_trained_weights_go_on_with_new_data() {
    with_pendulum
    SEED=5 record plant.model --runs 4 --duration 5 --dt 0.05 --hold 0.5 >more.csv
    fit grey.model record.csv.gz more.csv -w weights.csv.gz
    expect_near "$(cost)" 1 0.06
}

test_further_starts_find_what_the_guess_cannot() {
    # At a = 0 the cost is flat, and only a drawn start leaves it.
    printf '%s\n' 'param a = 0 in [-1, 4]' 'output y = a^3*t noise 0.1' >grey.model
    printf '%s\n' t,y 0,0 1,8 2,16 3,24 >log.csv
    fit grey.model log.csv --starts 1
    expect_equal "$(cells value a <weights)" 0
    fit grey.model log.csv --starts 5
    expect_params 1e-4 a=2
    fit grey.model log.csv
    expect_params 1e-4 a=2
}

test_a_fold_is_jumped_or_stopped_at() {
    with_spring
    record plant.model --runs 1 --duration 10 --dt 0.02 --hold 0.2 >log.csv
    fit grey.model log.csv --lower-move 1e-7 --upper-move 1e-6 --stop-at-fold
    expect_match 'stopped at a fold' log
    expect_that "$(cells value fit.tau <weights)" '<' 1
    fit grey.model log.csv --lower-move 1e-7 --upper-move 1e-6
    expect_match 'jumped' log
    expect_spring 0.01
}

test_threads_change_no_byte() {
    with_pendulum
    record plant.model --runs 1 --duration 150 --dt 0.05 --hold 0.5 >long.csv
    local file threads
    for file in record.csv.gz long.csv; do
        for threads in 1 2 3; do
            train -q grey.model $file --threads $threads --iterations 10 >"weights-$threads"
            simulate -q grey.model -w weights-1 $file --fit-start 20 --threads $threads >"run-$threads"
            cmp weights-1 "weights-$threads"
            cmp run-1 "run-$threads"
        done
    done
}

test_every_instruction_set_finds_the_same_fit() {
    with_spring
    record plant.model --runs 3 --duration 10 --dt 0.02 --hold 0.2 >log.csv
    fit grey.model log.csv
    local widest isa
    widest=damping=$(cells value damping <weights)
    for isa in base avx2; do
        GREYPIPE_ISA=$isa fit grey.model log.csv
        expect_params 1e-7 "$widest"
    done
}

# The same plant in metres and seconds, and with its position in other units.
test_units_do_not_change_the_fit() {
    with_spring
    local seed unit
    for seed in 1 2 3; do
        SEED=$seed record plant.model --runs 2 --duration 5 --dt 0.02 --hold 0.2 | keep run,t,u,x >log.csv
        for unit in 1 1e-4 1e5; do
            printf '%s\n' 'include "spring.inc"' "param gain = $unit" 'param stiffness = 5' \
                'param damping = 5' 'param zero = 0' 'output y = x + zero' >grey.model
            awk -F, -v OFS=, -v OFMT=%.15g -v CONVFMT=%.15g -v unit=$unit \
                '{ $4 = NR > 1 ? $4 * unit : "y" } 1' log.csv | fit grey.model
            [[ $unit != 1 ]] || cp weights plain
            expect_params 1e-5 "damping=$(cells value damping <plain)" \
                "gain=$(cells value gain <plain | awk -v OFMT=%.15g "{ print \$1 * $unit }")"
        done
    done
}

test_bad_input() {
    with_spring
    printf '%s\n' t,u,position 0,1,0 1,1,1 >log.csv
    expect_error 2 "log.csv: no record has a value for output 'x'" train grey.model log.csv
    expect_error 2 'until' train grey.model log.csv --until 2
    printf '%s\n' 'param a = 1' 'output position = a log' >log.model
    expect_error 2 "log.csv:2: 'position' is 0" train log.model log.csv
    printf '%s\n' 'param a = 1' 'state position' "position' = log(-a^2)" 'output position' >nan.model
    expect_error 1 "run 1 diverged at t = 0: state 'position'" train nan.model log.csv
}

run_tests "$@"
