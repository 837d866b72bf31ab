#!/bin/bash
# The reference cases, which are not shipped. The benchmarks run them on more seeds.
source "$(dirname "$0")/../harness.bash"

# errors CASE: trains the case's grey model and scores it on the test record, into `scores`.
errors() {
    needs_shared
    needs_plain_build
    local model=$SHARED/models/$1-grey.model test=$SHARED/records/$1-test.csv.gz
    train -q "$model" "$SHARED/records/$1-train.csv.gz" >weights
    "${@:2}" -q "$model" -w weights "$test" | score "$test" >scores
}

expect_errors() {
    local pair
    for pair; do
        expect_that "$(cells rmse "${pair%=*}" <scores)" '<=' "${pair#*=}"
    done
}

test_simulation_matches_the_f16_references() {
    needs_shared
    local name
    for name in longitudinal angular; do
        simulate "$SHARED/models/f16-$name-plant.model" "$SHARED/f16/reference_$name.csv" |
            score "$SHARED/f16/reference_$name.csv" >scores
        expect_errors alpha=2e-5 q=2e-5
    done
}

test_pendulum() {
    errors pendulum simulate
    expect_errors angle=0.0012
}

test_short_period_beats_the_book() {
    errors f16-longitudinal simulate
    expect_that "$(cells value fit.cost <weights)" '<=' 1.4
    expect_errors alpha=0.0491 q=0.1169
}

test_three_axes_beat_the_book() {
    errors f16-angular evaluate --with Cy,Cz,Cl,Cm,Cn
    expect_errors Cy=5.4257e-4 Cz=9.2759e-4 Cl=2.1496e-5 Cm=1.4952e-4 Cn=1.3873e-5
}

# example NAME: runs it on the public data, into `scores`.
example() {
    needs_shared
    needs_plain_build
    make -s -C "$GREYPIPE/examples/$1" DATA="$SHARED/data/$1" OUT="$PWD" >scores
}

expect_score() {
    expect_that "$(awk -v name="$1" '$1 == name { print $2 }' scores)" '<=' "$2"
}

test_tanks_example_beats_the_best_clean_result() {
    example tanks
    expect_score test 0.272
}

test_emps_example_beats_physics_alone() {
    example emps
    expect_score test 8.4
}

test_silverbox_example_beats_the_published_results() {
    example silverbox
    expect_score test_multisine 0.289
    expect_score test_arrow 0.334
    expect_score test_arrow_noextrap 0.257
}

test_tanks_are_fitted_as_one_run_through_their_overflow() {
    needs_shared
    local seed
    for seed in 1 2 3; do
        train -q "$SHARED/models/tanks.model" "$SHARED/data/tanks/train.csv.gz" --seed $seed >weights
        expect_equal "$(cells value fit.window <weights)" 0
        expect_that "$(cells value fit.noise.y <weights)" '<' 0.3
    done
}

run_tests "$@"
