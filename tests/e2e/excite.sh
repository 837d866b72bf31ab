#!/bin/bash
source "$(dirname "$0")/../harness.bash"

# model [HOW u IS LIMITED]
model() {
    printf '%s\n' "input u in [1, 5] ${1-}" 'input w in [-1, 1]' 'state x = 2' 'state y' \
        "x' = u" "y' = w" >m.model
}

# span COLUMN < STREAM: the least value, the greatest, and the largest change between rows.
span() {
    cells "$1" | awk 'NR == 1 { low = high = before = $1 }
        { if ($1 < low) low = $1; if ($1 > high) high = $1
          change = $1 > before ? $1 - before : before - $1; if (change > most) most = change
          before = $1 }
        END { printf "%.15g %.15g %.15g\n", low, high, most }'
}

test_rows_holds_and_starts() {
    model
    excite m.model --duration 0.5,0.2 --dt 0.1 --hold 0.2 --start y=-3 >plan
    expect_equal "$(gzip -dc plan | cut -d, -f1,2,5,6 | xargs)" \
        'run,t,x,y 1,0,2,-3 1,0.1,, 1,0.2,, 1,0.3,, 1,0.4,, 1,0.5,, 2,0,2,-3 2,0.1,, 2,0.2,,'
    expect_equal "$(cells u <plan | uniq -c | awk '{ print $1 }' | xargs)" '2 2 2 3'
}

test_the_seed_decides_the_signal() {
    model
    excite m.model --runs 2 --duration 9 --dt 0.1 --seed 4 >four
    excite m.model --runs 2 --duration 9 --dt 0.1 --seed 4 --threads 3 | cmp - four
    [[ $(excite m.model --runs 2 --duration 9 --dt 0.1 | cells u) != $(cells u <four) ]]
    [[ $(cells u 1 <four) != $(cells u 2 <four) ]]
}

test_pulses_have_their_patterns() {
    model
    expect_equal "$(excite m.model --duration 8 --dt 1 --hold 1 --signal doublet -p |
        cut -d, -f3,4 | xargs)" 'u,w 3,0 5,0 1,0 3,0 3,0 3,1 3,-1 3,0 3,0'
    expect_equal "$(excite m.model --duration 18 --dt 1 --hold 1 --signal 3211 --amplitude 0.5 |
        cells u | head -9 | xargs)" '3 4 4 4 2 2 4 2 3'
}

test_multisines_are_orthogonal() {
    model
    expect_near "$(excite m.model --duration 20 --dt 0.05 --signal multisine -p |
        awk -F, 'NR > 2 { sum += ($3 - 3) * $4 } END { print sum }')" 0 1e-9
}

test_a_chirp_sweeps_up_to_the_hold() {
    model
    # From 0.01 to 1 cycle a second in 100 s is 50.5 cycles, a quarter of them in the first half.
    expect_equal "$(excite m.model --duration 100 --dt 0.01 --hold 0.5 --signal chirp | cells u |
        awk '$1 > 3 && !high { n[NR > 5000]++ } { high = $1 > 3 } END { print n[0], n[0] + n[1] }')" \
        '13 51'
}

test_every_signal_keeps_ranges_and_rates() {
    local signal kind low high change
    for signal in steps multisine chirp doublet 3211; do
        for kind in '' cubic 'rate 8' 'rate 8 linear' 'rate 8 cubic'; do
            model "$kind"
            excite m.model --duration 20 --dt 0.1 --hold 0.4 --signal $signal >plan
            read -r low high change < <(span u <plan)
            [[ $kind != rate* ]] || expect_that "$change" '<=' 0.8
            read -r low high change < <(simulate m.model plan --dt 0.005 -q | span u)
            expect_that "$low" '>=' 1
            expect_that "$high" '<=' 5
            expect_that "$high" '>' "$(awk "BEGIN { print $low + 1.5 }")"
        done
    done
}

test_times_off_the_rows_are_rounded_aloud() {
    model
    excite m.model --duration 1.01 --dt 0.02 --hold 0.25 2>log >plan
    expect_match 'ending at 1$' log
    expect_match 'holding for 0.26$' log
    expect_equal "$(cells u <plan | uniq -c | awk '{ print $1 }' | xargs)" '13 13 13 12'
}

test_bad_wishes_are_refused() {
    model
    expect_error 2 '2 values for 3 runs' excite m.model --runs 3 --duration 1,2 --dt 0.1
    expect_error 2 'shorter than --dt' excite m.model --duration 1 --dt 2
    expect_error 2 'the limit is' excite m.model --duration 1e9 --dt 1e-3
    expect_error 2 'need 14 holds' excite m.model --duration 1 --dt 0.1 --signal 3211
    expect_error 2 "no state 'z'" excite m.model --duration 1 --dt 0.1 --start z=1
    echo 'input free' >>m.model
    expect_error 2 "input 'free' has no finite range" excite m.model --duration 1 --dt 0.1
}

run_tests "$@"
