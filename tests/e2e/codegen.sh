#!/bin/bash
source "$(dirname "$0")/../harness.bash"

STRICT=(-std=c99 -O2 -pedantic -Wall -Wextra -Wshadow -Wconversion -Wdouble-promotion
    -Wmissing-prototypes -Werror)

with_rig() {
    cp "$ROOT"/tests/e2e/codegen/* .
    awk 'BEGIN { print "t,force"; for (i = 0; i <= 64; i++) print i / 16 "," 2 * sin(int(i / 4) ^ 2) }' >plan.csv
}

# expect_same_run FILE REFERENCE RMSE COLUMN...
expect_same_run() {
    local name
    score "$2" "$1" >scores
    for name in "${@:4}"; do
        expect_equal "$(cells n "$name" <scores)" "$(rows <"$2")"
        expect_that "$(cells rmse "$name" <scores)" '<' "$3"
    done
}

# run_exported OPTION...: the plan's rows by four steps each, through the header and the source.
run_exported() {
    codegen rig.model -w weights.csv -o rig.c "$@"
    codegen rig.model -w weights.csv -o rig.h "$@"
    cat >main.c <<'END'
#include "rig.h"
#include <stdio.h>
int main(void) {
    rig_real x[rig_STATES] = {rig_start[0], rig_start[1]}, y[rig_OUTPUTS];
    double t, force;
    puts("t,position,speed,load");
    while (scanf("%lf,%lf", &t, &force) == 2) {
        const rig_real u[rig_INPUTS] = {[rig_u_force] = (rig_real)force};
        rig_outputs(y, (rig_real)t, x, u, rig_params);
        printf("%.15g,%.17g,%.17g,%.17g\n", t, (double)y[rig_y_position], (double)x[rig_x_speed],
               (double)y[rig_y_load]);
        for (int k = 0; k < 4; k++)
            rig_step(x, (rig_real)(t + k / 64.0), 1.0f / 64, u, NULL, rig_params);
    }
}
END
    cc "${STRICT[@]}" main.c rig.c -lm -o main
    tail -n +2 plan.csv | ./main
}

test_steps_agree_with_simulate_to_rounding() {
    with_rig
    # simulate adds stops where a condition on t changes, so its steps would not be equal.
    sed -i 's/^let kick = .*/let kick = sin(3*t)/' rig.model
    simulate rig.model -w weights.csv --steps 4 plan.csv >simulated
    run_exported >double.csv
    expect_same_run double.csv simulated 1e-13 position speed load
    run_exported --float >float.csv
    expect_same_run float.csv simulated 1e-5 position speed load
}

test_compiles_for_a_cortex_m_with_libm_alone() {
    needs_command arm-none-eabi-gcc
    with_rig
    codegen rig.model -w weights.csv -o double.c
    arm-none-eabi-gcc "${STRICT[@]}" -mcpu=cortex-m0 -mthumb -c double.c
    codegen rig.model -w weights.csv -o float.c --float
    arm-none-eabi-gcc "${STRICT[@]}" -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -c float.c
    # No heap, no emulated double, and no data that changes.
    expect_equal "$(arm-none-eabi-nm -uj float.o | grep -v '^mem\(set\|cpy\)$' | xargs)" "cosf sinf tanhf"
    expect_equal "$(arm-none-eabi-size float.o | awk 'NR == 2 { print $2 + $3 }')" 0
}

test_any_names_and_any_sizes_compile() {
    printf '%s\n' 'input int' 'param real = 1' 'state NULL' 'let __x86_64__ = sqrt(NULL)*int' \
        "NULL' = __x86_64__ + real" 'output y1 = exp(NULL)' >"2 odd*\`name.model"
    printf '%s\n' 'state x' "x' = 1" >alone.model
    printf '%s\n' 'input u' 'output y = u > 0' >static.model
    local model
    for model in *.model; do
        codegen -q "$model" --float -o unit.c
        cc "${STRICT[@]}" -c unit.c
        codegen -q "$model" --sources-only -o unit.fmu
        unzip -p unit.fmu 'sources/*' >unit.c
        cc "${STRICT[@]}" -c unit.c
    done
    expect_match 'void model_2_odd__name_step' <(codegen -q 2*.model)
}

test_name_and_further_outputs() {
    with_rig
    codegen rig.model -w weights.csv --name bench --with spring,load --header >bench.h
    expect_match 'bench_y_spring = 2,' bench.h
    expect_match 'bench_OUTPUTS = 3' bench.h
    expect_error 2 'no name for C' codegen rig.model -w weights.csv --name 'a"b'
    expect_error 2 'did you mean spring' codegen rig.model -w weights.csv --with sprng
}

test_refuses_what_would_not_be_faithful() {
    with_rig
    printf '%s\n' 'input u' 'state x' "x' = delay(u, 0.1) - x" >late.model
    printf '%s\n' 'state x' "x' = 1e-60*x" >tiny.model
    printf '%s\n' 'table f from "close.csv"' 'output y = f(t)' >close.model
    printf '%s\n' t,v 1700000000,1 1700000001,2 >close.csv
    expect_error 2 "delay\(u, ...\) needs the input's past" codegen late.model -o out.c
    expect_error 2 "the network 'extra' .* has no weights" codegen rig.model -o out.c
    expect_error 2 '1e-60, which is beyond the range of float' codegen tiny.model --float -o out.c
    expect_error 2 'only double tells apart' codegen close.model --float -o out.c
    expect_error 2 'has no float' codegen tiny.model --float --fmu
    [[ ! -e out.c ]]
}

test_fmu_is_repeatable_and_leaves_nothing_behind() {
    with_rig
    mkdir scratch
    TMPDIR=$PWD/scratch codegen rig.model -w weights.csv -o first.fmu
    codegen rig.model -w weights.csv --fmu >second.fmu
    cmp first.fmu second.fmu
    expect_match '^modelDescription.xml sources/rig.c binaries/linux../rig.so$' <(unzip -Z1 first.fmu | xargs)
    TMPDIR=$PWD/scratch expect_error 1 "binary with 'false'.*--sources-only" \
        codegen rig.model -w weights.csv -o third.fmu --compiler false
    [[ ! -e third.fmu ]]
    rmdir scratch
}

# Runs importer.py with the Python that FMPy is installed for.
importer() {
    local python
    python=$(dirname "$(command -v fmpy)")/python3
    [[ -x $python ]] || python=python3
    "$python" importer.py "$@"
}

test_fmpy_validates_the_fmu_and_its_run_matches_simulate() {
    needs_command fmpy
    with_rig
    codegen rig.model -w weights.csv -o rig.fmu
    expect_match 'No problems found' <(fmpy validate rig.fmu)
    simulate rig.model -w weights.csv --tolerance 1e-12 plan.csv >simulated
    importer rig.fmu CoSimulation plan.csv >stepped.csv
    expect_same_run stepped.csv simulated 1e-7 position speed
    importer rig.fmu ModelExchange plan.csv >exchanged.csv
    expect_same_run exchanged.csv simulated 1e-6 position speed load
    importer rig.fmu services
}

test_fmpy_builds_the_sources_and_friction_holds() {
    needs_command fmpy
    with_rig
    printf '%s\n' 'input force' 'state speed = 1' "speed' = 0.1*force - sign(speed)" >block.model
    codegen block.model --sources-only -o block.fmu
    fmpy compile block.fmu
    importer block.fmu CoSimulation plan.csv >run.csv
    expect_near "$(cells speed 0.25 <run.csv)" 0.75 1e-9
    expect_near "$(cells speed 4 <run.csv)" 0 1e-4
}

test_fmpy_is_told_of_a_runaway() {
    needs_command fmpy
    printf '%s\n' 'state x = 1' "x' = x^2" >runaway.model
    codegen runaway.model -o runaway.fmu
    expect_status 1 fmpy simulate runaway.fmu --stop-time 2 --output-interval 0.3 --output-file run.csv
    expect_match 'at t = 1: a state runs away' <(cat stdout stderr)
}

run_tests "$@"
