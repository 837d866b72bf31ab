#!/bin/bash
source "$(dirname "$0")/../harness.bash"
source "$ROOT/tests/fit.bash"

with_lag() {
    printf '%s\n' "input u ${1-}" 'state x = 1' "x' = u - x" 'let twice = 2*x' 'output y = x + 1' >lag.model
}

test_columns_times_and_closed_form() {
    with_lag
    printf '%s\n' t,other,u 100.0,a,0 100.50,b,2 101.5,c, | simulate lag.model --with twice -p >out 2>log
    expect_equal "$(head -1 out)" run,t,u,x,y,twice
    expect_equal "$(cells t <out | xargs)" '100.0 100.50 101.5'
    expect_near "$(cells x <out | tail -1)" "$(awk 'BEGIN { printf "%.12g", 2 + (exp(-0.5) - 2) * exp(-1) }')" 1e-7
    expect_match 'started from the model: x = 1' log
}

test_refining_and_extending() {
    with_lag
    printf '%s\n' t,u,x 0,0,3 0.7,1, | simulate lag.model --dt 0.5 --duration 1.75 >out
    expect_equal "$(cells t <out | xargs)" '0 0.5 0.7 1 1.5 1.75'
    expect_equal "$(cells u <out | xargs)" '0 0 1 1 1 1'
    printf '%s\n' t,u 0,0 1,1 2,0 | simulate -q lag.model --duration 1.5 >out
    expect_equal "$(cells t <out | xargs)" '0 1 1.5'
    printf '%s\n' t,u 0,0 0.25,1 | simulate -q lag.model --duration 1 >out
    expect_equal "$(cells t <out | xargs)" '0 0.25 0.5 0.75 1'
}

test_fit_start_uses_only_its_rows() {
    with_spring
    printf '%s\n' t,u,x,v 0,0,0.3,-2 | simulate plant.model --dt 0.05 --duration 3 >truth
    keep t,u,x <truth >measured.csv
    awk -F, -v OFS=, 'NR > 11 { $3 = 99 } 1' measured.csv |
        simulate plant.model --fit-start 10 | score truth >scores
    expect_that "$(cells max v <scores)" '<' 1e-3
    keep t,u <truth >unmeasured.csv
    expect_error 2 'run 1 has no measured output' simulate plant.model --fit-start 10 unmeasured.csv
}

test_a_run_longer_than_a_batch_has_no_seams() {
    needs_plain_build
    # With u = sin t the exact answer is known. The cells of w are far apart, and h never changes.
    printf '%s\n' 'input u cubic' 'input w linear' 'input h' 'state x = 0' 'state z' \
        "x' = delay(u, 3)" "z' = h" 'let miss = x - (1 - cos(max(t - 3, 0)))' \
        'let drift = abs(z - 2*t) + abs(w - t)' >long.model
    awk 'BEGIN { print "t,u,w,h"; for (i = 0; i <= 400000; i++)
        printf "%.2f,%.15g,%s,%s\n", i / 100, sin(i / 100), i % 5000 ? "" : i / 100, i ? "" : 2 }' |
        simulate -q long.model --with miss,drift | keep t,miss,drift >out
    expect_equal "$(rows <out)" 400001
    expect_that "$(awk -F, 'NR > 1 { m = $2 ^ 2 + $3 ^ 2; if (m > most) most = m } END { print sqrt(most) }' out)" '<' 1e-6
}

test_memory_does_not_grow_with_the_stream() {
    needs_plain_build
    with_lag
    awk 'BEGIN { print "t,u"; for (i = 0; i < 3000000; i++) print i ",3" }' >long.csv
    # The result's rows alone would take 96 MB.
    ulimit -d 80000
    simulate -q lag.model long.csv --threads 2 | evaluate lag.model --with twice --threads 2 -p | tail -1 >last
    expect_equal "$(cut -d, -f2 last)" 2999999
    expect_near "$(cut -d, -f4 last)" 6 1e-6
}

test_robertson_reactions_match_the_published_values() {
    printf '%s\n' 'state a = 1' 'state b' 'state c' "a' = -0.04*a + 1e4*b*c" \
        "b' = 0.04*a - 1e4*b*c - 3e7*b^2" "c' = 3e7*b^2" >reactions.model
    printf '%s\n' t 0 40 400000 | simulate -q reactions.model >out
    expect_near "$(cells a <out | sed -n 2p)" 0.7158271 2e-6
    expect_near "$(cells a <out | tail -1)" 4.938e-3 1e-6
}

test_divergence_names_run_time_and_state() {
    printf '%s\n' 'state calm' 'state x' "calm' = 1" "x' = x^2" >blow.model
    printf '%s\n' run,t,x first,0,0 first,9, second,10,0.5 second,19, >plan.csv
    expect_error 1 "run second diverged at t = (12|12\.0|11\.99).*'x'" simulate blow.model plan.csv
    printf '%s\n' 'state x = 1' "x' = -1" 'output y = log(x)' >log.model
    expect_error 1 "run 1 at t = 1.5: 'y' is not a finite" simulate log.model --dt 0.75 --duration 3
}

test_endless_work_is_refused() {
    needs_plain_build
    printf '%s\n' 'state x = 1' 'state v' "x' = v" "v' = -1e12*x" >fast.model
    expect_error 1 'limit of integration steps' timeout 60 simulate fast.model --dt 1000 --duration 1000
}

test_bad_input() {
    with_lag
    printf '%s\n' t,x 0,1 >none.csv
    expect_error 2 'none.csv:1: no column u' simulate lag.model none.csv
    printf '%s\n' t,u,x 0,,1 1,, >empty.csv
    expect_error 2 "empty.csv: run 1 has no value for input 'u'" simulate lag.model empty.csv
    expect_error 2 'twice' simulate lag.model --with twise empty.csv
    printf '%s\n' t,u 0,1 1,1 >plan.csv
    expect_error 2 'limit' simulate lag.model plan.csv --dt 1e-12
    printf '%s\n' 'input u' 'param lag = -1' 'state x' "x' = delay(u, lag)" >ahead.model
    expect_error 2 'negative' simulate ahead.model plan.csv
}

test_a_shortened_run_is_the_start_of_the_whole_one() {
    local kind
    printf '%s\n' run,t,u a,0,0 a,3, a,10,10 a,11,2 a,15,7 b,0,1 b,5,6 >plan.csv
    for kind in cubic linear; do
        printf '%s\n' "input u $kind" 'state x' "x' = u" >m.model
        simulate m.model plan.csv --dt 2 -qp | awk -F, 'NR == 1 || $2 <= 4' >whole
        simulate m.model plan.csv --dt 2 --duration 4 -qp | cmp whole
    done
    expect_near "$(cells x a <whole | tail -1)" 8 1e-9
}

test_added_rows_keep_microseconds_at_epoch_times() {
    printf '%s\n' 'input u' 'state x' "x' = u" >m.model
    printf '%s\n' t,u 1700000000.1,1 1700000000.100003,1 >plan.csv
    expect_equal "$(simulate m.model plan.csv --dt 1e-6 -q | cells t | xargs)" \
        '1700000000.1 1700000000.100001 1700000000.100002 1700000000.100003'
    expect_error 2 'cannot be stamped' simulate m.model plan.csv --dt 1e-9
}

test_evaluate_rows_and_grids() {
    printf '%s\n' 'input u' 'state x = 4' 'state v' "x' = v" "v' = f" 'let f = 10*x + u' 'let g = v*x' >m.model
    printf '%s\n' x,u 1,2 ,3 5, | evaluate m.model --with f -pq >out
    expect_equal "$(xargs <out)" 'u,x,f 2,1,12 3,, 3,5,53'
    evaluate m.model --with f --grid x=0:1:2,u=5:7:2 -p >out
    expect_equal "$(xargs <out)" 'x,u,f 0,5,5 0,7,7 1,5,15 1,7,17'
    evaluate m.model --with g --grid v=2 -p >out 2>log
    expect_equal "$(xargs <out)" 'v,g 2,8'
    expect_match 'x = 4' log
    expect_error 2 "needs input 'u'" evaluate m.model --with f --grid x=0:1:2
    expect_error 2 'NAME=LO:HI:N' evaluate m.model --with g --grid x=0:1
    expect_error 2 'neither a state nor an input' evaluate m.model --with g --grid f=0:1:2
}

run_tests "$@"
