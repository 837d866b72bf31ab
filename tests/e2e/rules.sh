#!/bin/bash
# The make rules of pipelines/greypipe.mk.
source "$(dirname "$0")/../harness.bash"

project() {
    printf '%s\n' 'input u in [-1, 1]' 'state x in [-2, 2]' "x' = u - loss" 'output x noise 0.01' >'the lag.inc'
    printf '%s\n' x,loss -2,-3 2,3 >loss.csv
    printf '%s\n' 'include "the lag.inc"' 'let loss = x' >theory.model
    printf '%s\n' 'include "the lag.inc"' 'table f from "loss.csv"' 'let loss = f(x)' >plant.model
    printf '%s\n' 'include "the lag.inc"' 'param k = 0.3' 'let loss = k*x' >grey.model
    cat >Makefile <<EOF
THEORY = theory.model
PLANT = plant.model
MODEL = grey.model
EXCITE = --runs 2 --duration 4 --dt 0.1 --hold 0.5
include $GREYPIPE/greypipe.mk
EOF
}

# Runs make, and prints the names of the files that it made.
made() {
    make "$@" | sed -nE 's|.* -o out/([a-z]+)\..*|\1|p' | sort | xargs
}

# Moves everything into the past, keeping the order, so that a change is newer on any file system.
age() {
    find . -type f -exec touch -r {} -d '-1 minute' {} \;
}

test_parallel_and_serial_builds_agree() {
    project
    make -j 8 score report
    make OUT=serial score
    cmp out/score.csv serial/score.csv
    expect_near "$(cells value k <out/weights.csv.gz)" 1.5 0.05
    expect_match '</html>' out/report.html
}

test_only_what_changed_is_made_again() {
    project
    expect_equal "$(made)" "plan prediction record score test weights"
    expect_equal "$(made)" ""
    make -q out/score.csv
    age && touch grey.model
    expect_equal "$(made)" "prediction score weights"
    age && touch loss.csv
    expect_equal "$(made)" "prediction record score test weights"
    age && touch 'the lag.inc'
    expect_equal "$(made)" "plan prediction record score test weights"
    age
    expect_equal "$(made TRAIN="--seed '2'")" "prediction score weights"
    expect_equal "$(made TRAIN="--seed '2'")" ""
}

test_a_broken_include_is_not_up_to_date() {
    project
    make weights
    echo 'state = 3' >>'the lag.inc'
    expect_status 2 make weights
    expect_match 'the lag.inc:5' stderr
}

test_a_failed_stage_leaves_no_target() {
    project
    sed -i 's/let loss = f(x)/let loss = -100*(1 + x^2)/' plant.model
    expect_status 2 make record
    expect_equal "$(cd out && echo *)" plan.csv.gz
}

test_measured_records_need_no_plant() {
    project
    make record out/test.csv.gz
    gzip -dc out/record.csv.gz | sed '1s/,x/,level/' >log.csv
    cp log.csv log2.csv
    printf '%s\n' 'MODEL = grey.model' 'RECORDS = log.csv' 'TEST = log.csv log2.csv' \
        'READ = --column x=level' "include $GREYPIPE/greypipe.mk" >Makefile
    make OUT=real
    expect_that "$(cells rmse x <real/score.csv)" '<' 0.02
    expect_equal "$(cells n x <real/score.csv)" 164
    expect_status 2 make OUT=real plan
    expect_match 'set EXCITE first' stderr
}

test_the_demo_shows_design_and_training_paying_off() {
    needs_plain_build
    make -s -C "$GREYPIPE/examples/pendulum" OUT="$PWD" >printed
    expect_that "$(cells entropy <designed.csv)" '>' "$(cells entropy <random.csv)"
    expect_that "$(cells rmse angle <score.csv)" '<' 0.02
    expect_that "$(cells rmse angle <crude.csv)" '>' 0.2
    expect_match 'trained model +0\.0' printed
    expect_match '</html>' report.html
}

test_the_files_of_several_loggers_are_merged() {
    project
    make record
    gzip -dc out/record.csv.gz | cut -d, -f1-3 >drive.csv
    gzip -dc out/record.csv.gz | cut -d, -f1,2,4 >sensor.csv
    make OUT=real RECORDS='drive.csv sensor.csv' TEST='drive.csv sensor.csv' READ=--merge score report
    expect_near "$(cells rmse x <real/score.csv)" 0.01 0.005
    expect_equal "$(cells n x <real/score.csv)" 82
}

run_tests "$@"
