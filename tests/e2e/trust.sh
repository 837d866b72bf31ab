#!/bin/bash
# What train says about its own result.
source "$(dirname "$0")/../harness.bash"
source "$ROOT/tests/fit.bash"

# coverage MEMORY: over 200 records whose noise keeps that share of itself from row to row, each
# parameter's 95% interval must hold the truth 90 to 99% of the time. The start is not given.
coverage() {
    needs_plain_build
    with_spring
    excite plant.model --runs 1 --duration 20 --dt 0.04 --hold 0.2 | simulate -q plant.model |
        keep t,u,x >clean.csv
    local seed name
    for seed in {1..200}; do
        # Park and Miller's generator, since awk's own differs between systems.
        awk -F, -v OFS=, -v state=$((seed * 7919)) -v memory="$1" '
            function uniform() { state = state * 48271 % 2147483647; return state / 2147483647 }
            function normal() { return sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform()) }
            NR == 1 { uniform(); noise = normal() }
            NR > 1 { noise = memory * noise + sqrt(1 - memory ^ 2) * normal(); $3 += 0.03 * noise } 1' \
            clean.csv | train grey.model --quiet --plain --threads 1
    done >all
    for name in gain=30 stiffness=40 damping=0.8; do
        held=$(awk -F, -v name="${name%=*}" -v truth="${name#*=}" \
            '$1 == name { held += ($2 - truth) ^ 2 < (1.96 * $3) ^ 2 } END { print held }' all)
        echo "$name: $held of 200"
        expect_that "$held" '>=' 180
        expect_that "$held" '<=' 198
    done
}

test_intervals_hold_with_white_noise() {
    coverage 0
}

test_intervals_hold_with_coloured_noise() {
    coverage 0.9
}

test_errors_and_correlation_of_a_straight_line() {
    printf '%s\n' 'param offset = 0' 'param slope = 0' 'output y = offset + slope*t' >grey.model
    printf '%s\n' 'output y = 1 + 2*t noise 0.5' >plant.model
    simulate plant.model --dt 0.001 --duration 1 | sample plant.model --noise |
        fit grey.model --correlation matrix.csv
    # For n rows spread over [0, 1]: s sqrt(4/n), s sqrt(12/n) and -sqrt(3)/2.
    local s
    s=$(cells value fit.noise.y <weights)
    expect_near "$(cells sd offset <weights)" "$(awk "BEGIN { print $s * sqrt(4 / 1001) }")" 0.003
    expect_near "$(cells sd slope <weights)" "$(awk "BEGIN { print $s * sqrt(12 / 1001) }")" 0.005
    expect_near "$(cells slope offset <matrix.csv)" -0.866 0.002
    expect_near "$(cells slope slope <matrix.csv)" 1 1e-12
}

test_notes_name_bounds_idle_and_inseparable_parameters() {
    with_spring
    sed -i 's/^param gain = 1/param motor = 1\nparam gear = 2\nlet gain = motor*gear\nparam idle = 3/
        s/damping = 5/damping = 5 in [1, 9]/' grey.model
    record plant.model --runs 1 --duration 10 --dt 0.02 --hold 0.2 | fit grey.model
    expect_equal "$(cells note damping <weights)" 'at lower bound'
    expect_equal "$(cells value damping <weights)" 1
    expect_equal "$(cells note idle <weights)" 'no effect'
    expect_equal "$(cells note motor <weights)" undetermined
    expect_equal "$(cells note gear <weights)" undetermined
    expect_equal "$(cells note stiffness <weights)" ''
    expect_match 'cannot separate.*motor up, gear down' log
}

test_verdict_tells_convergence_from_stopping() {
    with_pendulum
    fit grey.model record.csv.gz --iterations 1
    expect_match 'limit of iterations, not converged' log
    expect_match 'angle: rms error [0-9.]+, [0-9.]+ times its noise' log
}

test_stalling_is_not_called_convergence() {
    # The derivative leads to 5, but a cliff that it cannot see stands at 2.
    printf '%s\n' 'param a = 1' 'output y = a + if(a > 2, 100, 0) noise 0.1' >grey.model
    printf '%s\n' t,y 0,5 1,5 2,5 3,5 | fit grey.model --starts 1
    expect_match 'stalled, not converged' log
}

test_never_worse_than_the_weights_given() {
    with_spring
    sed -i 's/^output x/output x noise 0.01/' grey.model
    record plant.model --runs 1 --duration 10 --dt 0.02 --hold 0.2 >log.csv
    printf '%s\n' name,value gain,30 stiffness,40 damping,0.8 >given.csv
    fit grey.model log.csv -w given.csv --iterations 0
    local given
    given=$(cells value fit.cost <weights)
    fit grey.model log.csv -w given.csv --iterations 1
    expect_that "$(cells value fit.cost <weights)" '<=' "$given"
}

run_tests "$@"
