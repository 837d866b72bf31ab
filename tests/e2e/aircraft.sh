#!/bin/bash
# The aircraft example and the pipeline of rounds.
source "$(dirname "$0")/../harness.bash"
export GREYPIPE_BIN=$BUILD/bin

aircraft() {
    make -s -C "$ROOT/pipelines/examples/aircraft" OUT="$PWD/out" "$@"
}

rounds() {
    "$ROOT/pipelines/rounds" theory.model grey.model --runs 4 --duration 5 --dt 0.05 --hold 0.25 \
        --margins 0.6,0.1 --quiet "$@"
}

# true_reach PLAN: how far the plant goes, as a share of the way to a limit.
true_reach() {
    simulate plant.model "$1" --plain | awk -F, 'NR > 1 {
        if (($4 / 3) ^ 2 > most) most = ($4 / 3) ^ 2
        if (($5 / 6) ^ 2 > most) most = ($5 / 6) ^ 2
    } END { print sqrt(most) }'
}

test_the_plants_match_the_reference_flights() {
    needs_shared
    local reference=$SHARED/f16/reference_angular.csv name
    aircraft TABLES="$SHARED/f16/tables" "$PWD"/out/{plant,short-plant}.model
    simulate out/plant.model "$reference" --with Cy,Cz,Cl,Cm,Cn | score "$reference" >errors
    for name in p q r alpha beta Cy Cz Cl Cm Cn; do
        expect_that "$(cells nrmse $name <errors)" '<' 1e-5
    done
    simulate out/short-plant.model "${reference/angular/longitudinal}" |
        score "${reference/angular/longitudinal}" >errors
    expect_that "$(cells rmse q <errors)" '<' 2e-5

    # Without TABLES, the same folder goes back to the polynomials, which fly nearly the same.
    aircraft "$PWD/out/plant.model"
    simulate out/plant.model "$reference" | score "$reference" >errors
    for name in p q r alpha beta; do
        expect_near "$(cells nrmse $name <errors)" 0.06 0.05
    done
}

test_three_axes_learn_the_coefficients() {
    needs_plain_build
    aircraft RUNS=16 TRAIN='--iterations 24' >table
    local name
    for name in Cy Cz Cl Cm Cn; do
        expect_match "^$name " table
        expect_that "$(cells nrmse $name <out/coefficients.csv)" '<' 0.1
    done
    expect_equal "$(rows <out/record.csv.gz)" $((16 * 201))
    touch made
    aircraft RUNS=16 TRAIN='--iterations 24' >table
    expect_equal "$(find out -type f -newer made)" ""
}

test_wrong_tables_are_refused() {
    expect_status 2 aircraft TABLES=nowhere
    expect_match 'TABLES: no file .*nowhere/cx.csv' stderr
}

test_rounds_go_further_and_learn_more() {
    with_pendulum
    rounds --plant plant.model --test test.csv.gz --folder kept >table
    expect_that "$(cells reach 1 <table)" '<' 0.7
    expect_that "$(cells reach 2 <table)" '>' 0.8
    expect_near "$(cells reach 2 <table)" "$(true_reach kept/plan-2.csv.gz)" 0.001
    expect_that "$(cells angle_rmse 2 <table)" '<' "$(cells angle_rmse 1 <table)"
    local worst
    worst=$(simulate plant.model kept/plan-2.csv.gz | cells "$(cells worst 2 <table)" |
        awk '$1 * $1 > most * most { most = $1 } END { print most }')
    expect_near "$(cells value 2 <table)" "$worst" 0.01
}

test_rounds_outlast_a_model_that_diverges_on_the_test() {
    with_pendulum
    sed -i 's/drag(rate)$/drag(rate) - if(torque > 50, rate^2, 0)/' grey.model
    printf '%s\n' t,torque,angle,rate 0,99,0,0 5,99,0,0 >wild.csv
    rounds --plant plant.model --test wild.csv >table
    expect_equal "$(cells rate_rmse <table | xargs)" "inf inf"
}

test_rounds_wait_for_a_real_rig() {
    with_pendulum
    local round
    for round in 1 2; do
        expect_error 1 "fly rig/plan-$round.csv.gz" rounds --folder rig
        simulate plant.model "rig/plan-$round.csv.gz" | sample plant.model --noise -o "rig/record-$round.csv"
    done
    sha256sum rig/plan* rig/record* >sums
    rounds --folder rig --seed 5 >table
    expect_near "$(cells reach 2 <table)" "$(true_reach rig/plan-2.csv.gz)" 0.01
    mkdir logs && cp rig/plan-* logs
    for round in 1 2; do
        sed '1s/,t,/,time,/; 1s/angle/theta/' "rig/record-$round.csv" >"logs/record-$round.csv"
    done
    rm logs/plan-2.csv.gz
    rounds --folder logs --column t=time --column angle=theta --test logs/record-1.csv >renamed
    cmp {rig,logs}/plan-2.csv.gz
    expect_that "$(cells angle_rmse 2 <renamed)" '<' 0.05
    expect_error 2 'holds real records' rounds --folder rig --plant plant.model
    sha256sum --quiet --check sums
}

run_tests "$@"
