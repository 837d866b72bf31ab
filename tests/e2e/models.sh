#!/bin/bash
source "$(dirname "$0")/../harness.bash"

# What a user of format version 1 has on disk. These files never change: a new format gets a new
# folder. expected.csv was integrated with SciPy, from the weights as greypipe-weights(5) reads them.
STORED=$ROOT/tests/e2e/stored-1

test_stored_model_plan_and_weights_give_the_same_run() {
    local name
    simulate "$STORED/mixer.model" -w "$STORED/weights.csv.gz" "$STORED/plan.csv.gz" \
        --tolerance 1e-10 | score "$STORED/expected.csv" >scores
    for name in level heat gauge flow; do
        expect_equal "$(cells n $name <scores)" 42
        expect_that "$(cells max $name <scores)" '<' 1e-7
    done
}

test_training_goes_on_from_stored_weights() {
    simulate "$STORED/mixer.model" -w "$STORED/weights.csv.gz" "$STORED/plan.csv.gz" |
        sample "$STORED/mixer.model" |
        train "$STORED/mixer.model" -w "$STORED/weights.csv.gz" --iterations 0 >weights
    expect_near "$(cells value lag <weights)" 0.26987822714653514 1e-12
    expect_that "$(cells value fit.cost <weights)" '<' 1e-3
}

test_a_newer_format_is_refused_by_name() {
    zcat "$STORED/weights.csv.gz" | sed 's/^format.version,1/format.version,2/' >newer.csv
    expect_error 2 'newer.csv:2: these weights have format version 2' \
        simulate "$STORED/mixer.model" -w newer.csv "$STORED/plan.csv.gz"
}

test_paths_are_relative_to_the_file_that_names_them() {
    mkdir -p 'rig one/parts'
    echo 'include "parts/drive.inc"' >'rig one/rig.model'
    printf '%s\r\n' 'table gain from "../gain.csv"' 'input u' 'let y = gain(u)' >'rig one/parts/drive.inc'
    printf '%s\n' u,gain 0,1 2,5 >'rig one/gain.csv'
    expect_equal "$(evaluate 'rig one/rig.model' --grid u=0:3:4 --with y | cells y | xargs)" '1 3 5 5'
    echo 'include "../rig.model"' >>'rig one/parts/drive.inc'
    expect_error 2 'drive.inc:4:9: the includes go in a circle' \
        evaluate 'rig one/rig.model' --grid u=0:3:4 --with y
}

test_every_reference_model_loads() {
    needs_shared
    local model
    for model in "$SHARED"/models/*.model; do
        expect_equal "$(simulate "$model" --list-files | sed -n 1p)" "$model"
    done
}

test_a_network_is_evaluated_by_its_name() {
    printf '%s\n' 'input u in [-1, 1]' 'state x in [-1, 1]' 'net f(x, u) hidden 1' "x' = f(2*x, 0)" >m.model
    printf '%s\n' arguments,2 argument.x,1 argument.u,2 layers,1 hidden.1,1 scale,1 low.{x,u},-1 high.{x,u},1 \
        w.1.1.1,1 w.1.1.2,2 b.1.1,0 w.2.1.1,3 b.2.1,0 | sed 's/^/net.f./; 1i name,value' >weights.csv
    expect_near "$(evaluate m.model -w weights.csv --with f --grid x=0.1,u=0.2 | cells f)" \
        "$(awk 'BEGIN { printf "%.12f", 3 * (exp(1) - 1) / (exp(1) + 1) }')" 1e-11
    sed -i 's/f(x, u)/f(x, v)/' m.model
    sed -i 's/\.u,/.v,/' weights.csv
    expect_error 2 "name a 'let' that calls it" evaluate m.model -w weights.csv --with f --grid x=0
}

run_tests "$@"
