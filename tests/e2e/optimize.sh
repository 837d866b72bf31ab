#!/bin/bash
source "$(dirname "$0")/../harness.bash"

# pendulum [MORE LINES...]: writes m.model, and a first plan that breaks its limits.
pendulum() {
    printf '%s\n' 'input torque in [-5, 5]' 'state angle in [-3, 3]' 'state rate in [-6, 6]' \
        'param stiffness = 3.6' "angle' = rate" "rate' = torque - stiffness*sin(angle) - 0.6*rate" \
        'output angle noise 0.01' "$@" >m.model
    excite m.model --runs 8 --duration 9.95 --dt 0.05 --hold 0.25 >first
}

quick() {
    optimize m.model --iterations 100 "$@"
}

# peak NAME PLAN [OPTION...]: the largest size of a value, on a grid much finer than the rows.
peak() {
    simulate m.model "$2" --dt 0.002 -q "${@:3}" | cells "$1" |
        awk '{ if ($1 > most) most = $1; if (-$1 > most) most = -$1 } END { printf "%.12g", most }'
}

# expect_reaches NAME LIMIT PLAN [OPTION...]: the value comes near the limit, and keeps it.
expect_reaches() {
    local most
    most=$(peak "$1" "${@:3}")
    expect_that "$most" '<=' "$2"
    expect_that "$most" '>' "$(awk "BEGIN { print 0.9 * $2 }")"
}

# points PLAN [EVERY]
points() {
    simulate m.model "$1" -q | sample m.model --points --every "${2:-5}"
}

reported() {
    sed -n 's/.*entropy .* -> \([-0-9.]*\).*/\1/p' log
}

test_a_design_covers_the_box_within_its_limits() {
    pendulum
    expect_that "$(peak angle first)" '>' 3
    optimize m.model first >plan 2>log
    expect_reaches angle 3 plan
    expect_reaches rate 6 plan
    expect_equal "$(gzip -dc plan | cut -d, -f1,2)" "$(gzip -dc first | cut -d, -f1,2)"
    expect_equal "$(cells torque <plan | awk 'NR % 5 != 1 && $1 != last { n++ } { last = $1 }
        END { print n + 0 }')" 0
    expect_near "$(reported)" "$(points plan | entropy | cells entropy)" 1e-4
    expect_that "$(reported)" '>' 1.25
    expect_that "$(points plan 1 | entropy --gap | cells gap)" '<' 0.083
    expect_match 'angle spans .* of \[-3, 3\], within' log
}

test_a_good_plan_is_not_made_worse() {
    pendulum
    quick first -q >plan
    optimize m.model plan --iterations 1 2>log | cmp - plan
    expect_match 'keeping this one' log
}

test_threads_change_no_byte_and_seeds_do() {
    pendulum
    excite m.model --runs 40 --duration 4,5,6,2,1,3,4,5,6,2,1,3,4,5,6,2,1,3,4,5 \
        --duration 4,5,6,2,1,3,4,5,6,2,1,3,4,5,6,2,1,3,4,5 --dt 0.05 >first
    local method
    for method in gradient cma; do
        optimize m.model first -q --iterations 20 --method $method --threads 1 >one
        optimize m.model first -q --iterations 20 --method $method --threads 3 | cmp - one
        [[ $(optimize m.model first -q --iterations 20 --method $method --seed 2 | cksum) != $(cksum <one) ]]
    done
}

test_margins_lets_and_weights_limit_the_plan() {
    pendulum 'let power = torque*rate in [-8, 8]'
    printf '%s\n' name,value stiffness,1 >weak.csv
    quick first --margin 0.5 -w weak.csv -q >plan
    expect_reaches angle 1.5 plan -w weak.csv
    expect_reaches power 8 plan -w weak.csv --with power
}

test_starts_and_ends_are_kept() {
    pendulum
    quick first -q --start angle=0.5 --end angle=-1,rate=0,torque=0 | simulate m.model -q >flown
    expect_equal "$(gzip -dc flown | awk -F, '$2 == 0 { print $4 }' | uniq)" 0.5
    expect_that "$(gzip -dc flown | awk -F, '$2 == 0 { print $5 }' | uniq | wc -l)" '>' 1
    local run
    for run in 1 2 3 4 5 6 7 8; do
        expect_near "$(cells angle $run <flown | tail -1)" -1 0.006
        expect_near "$(cells rate $run <flown | tail -1)" 0 0.012
        expect_near "$(cells torque $run <flown | tail -1)" 0 0.01
    done
    expect_equal "$(quick first -q --fixed-start | cells rate | sort -u | xargs)" 0
}

test_given_data_is_avoided_in_each_of_its_forms() {
    printf '%s\n' 'input u in [0, 1]' 'state x in [0, 1]' "x' = 20*(u - x)" 'output x' >m.model
    excite m.model --runs 2 --duration 10 --dt 0.1 >first
    awk 'BEGIN { print "t,u"; for (i = 0; i < 2000; i++) print i / 10 "," int(i / 5) / 800 }' >low.csv
    simulate m.model low.csv -q | sample m.model >record
    points low.csv >points.gz
    local given
    for given in low.csv record points.gz; do
        expect_that "$(optimize m.model first -q --over x --given $given | cells u |
            awk '$1 > 0.5 { high++ } END { print high / NR }')" '>' 0.85
    done
}

test_given_logs_are_read_with_the_column_and_spacing_options() {
    printf '%s\n' 'input u in [-5, 5]' 'state x in [-5, 5]' "x' = u - x" >m.model
    excite m.model --runs 2 --duration 5 --dt 0.1 >first
    excite m.model --duration 20 --dt 0.1 --seed 2 | simulate m.model -qp | cut -d, -f2- >log.csv
    sed '1s/^t,/clock,/' log.csv >renamed.csv
    cut -d, -f2- log.csv >untimed.csv
    quick first -q --given log.csv >expected
    quick first -q --given renamed.csv --column t=clock | cmp expected
    quick first -q --given untimed.csv --dt 0.1 | cmp expected
    expect_error 2 'untimed.csv has no column t.*--dt' quick first --given untimed.csv
    expect_error 2 't=watch: no file' quick first --given log.csv --column t=watch
}

test_cma_designs_where_the_gradient_is_zero() {
    printf '%s\n' 'input u in [-1, 1]' 'state x in [-1, 1]' 'state v in [-2, 2]' "x' = v" \
        "v' = 3*sign(u) - 4*x - v" >m.model
    excite m.model --runs 4 --duration 5 --dt 0.05 >first
    quick first --method cma --over x,v --fixed-start 2>log >plan
    expect_reaches x 1 plan
    expect_reaches v 2 plan
    expect_that "$(reported)" '>' 0
}

test_an_unstable_model_is_held() {
    printf '%s\n' 'input u in [-2, 2]' 'state x in [-1, 1]' "x' = x + u" >m.model
    excite m.model --runs 2 --duration 10 --dt 0.05 | optimize m.model --iterations 300 2>log >plan
    expect_reaches x 1 plan
    expect_that "$(reported)" '>' 0.4
    excite m.model --duration 60 --dt 0.1 >long
    expect_error 1 'too unstable to fly without feedback' quick long
}

test_a_plan_keeps_out_of_where_the_model_is_undefined() {
    printf '%s\n' 'input u in [-1, 1]' 'state x in [-1, 1]' 'let root = sqrt(x + 0.5) in [0, 2]' \
        "x' = 2*u - x" >m.model
    excite m.model --runs 3 --duration 10 --dt 0.1 | optimize m.model -q >plan
    expect_reaches x 1 plan
    expect_that "$(simulate m.model plan --dt 0.01 -q | cells x | sort -g | sed -n 1p)" '>=' -0.5
}

test_one_long_run_of_an_integrator() {
    printf '%s\n' 'input u in [-1, 1] rate 2 linear' 'state x in [-5, 5]' 'state v in [-2, 2]' \
        'state effort' "x' = v" "v' = u" "effort' = u^2" >m.model
    excite m.model --duration 150 --dt 0.1 | quick 2>log >plan
    expect_reaches x 5 plan
    expect_match 'u changes at up to (2|1.9+) of its rate limit 2' log
    expect_that "$(reported)" '>' 0
}

test_without_inputs_the_starts_are_designed() {
    printf '%s\n' 'state x = 0.5 in [0, 1]' "x' = -x" >m.model
    excite m.model --runs 5 --duration 0.1 --dt 0.1 | quick --every 2 -q >plan
    expect_equal "$(cells x <plan | grep . | sort -g | xargs printf '%.1f\n' | sed -n '1p;3p;5p' | xargs)" \
        '0.0 0.5 1.0'
}

test_a_plan_keeps_its_times_and_unlimited_inputs() {
    printf '%s\n' 'input u in [-1, 1]' 'input wind' 'state x in [-1, 1]' "x' = u + wind - x" >m.model
    printf '%s\n' run,t,u,wind a,100.0,0,0.5 a,100.50,,0.25 a,101.2,1, a,103,,1 a,104,0, b,7,0,2 >first
    expect_equal "$(quick first -p -q --every 1 | cut -d, -f1,2,4 | xargs)" \
        'run,t,wind a,100.0,0.5 a,100.50,0.25 a,101.2,0.25 a,103,1 a,104,1 b,7,2'
}

test_an_impossible_request_names_its_limit() {
    printf '%s\n' 'input u in [1, 2]' 'state x in [0, 3]' 'state y in [0, 1]' "x' = u" "y' = -y" >m.model
    excite m.model --runs 2 --duration 2 --dt 0.1 >first
    expect_error 1 'the end y = 0.9 cannot be met: run' quick first --end y=0.9
    expect_error 1 'the end x = 4 cannot be met: it lies outside' quick first --end x=4
    expect_error 1 'limits \[0.3, 2.7\] of x cannot be met: run 1 has to start at 0' \
        quick first --margin 0.2 --fixed-start
    excite m.model --runs 2 --duration 4 --dt 0.1 >first
    expect_error 1 'the limit x <= 3 cannot be met: run . reaches 4[.0-9]* at t = 4' quick first
    expect_error 2 "--end: .*'z'" quick first --end z=0
    expect_error 2 'margin must be below 1' quick first --margin 1
    expect_error 2 'needs more points' quick first -k 50
}

test_a_killed_search_resumes_to_the_same_plan() {
    pendulum
    local job pid
    for job in '--hold 0.25 --iterations 60' '--hold 1 --method cma --iterations 30'; do
        excite m.model --runs 2 --duration 150 --dt 0.05 >first
        read -ra job <<<"$job"
        optimize m.model first "${job[@]}" -q >whole
        optimize m.model first "${job[@]}" -q --checkpoint saved >/dev/null &
        pid=$!
        wait_until test -e saved
        kill -KILL $pid
        wait $pid || true
        optimize m.model first "${job[@]}" --checkpoint saved 2>log | cmp - whole
        expect_match 'resuming from saved' log
    done
}

test_the_aircraft_design_beats_the_textbook_method() {
    needs_shared
    local model=$SHARED/models/f16-longitudinal-theory.model
    excite "$model" --runs 8 --duration 4.98 --dt 0.02 --hold 0.2 |
        optimize "$model" --over alpha,q,de 2>log >/dev/null
    expect_that "$(reported)" '>' 1.107
}

run_tests "$@"
