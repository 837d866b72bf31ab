#!/bin/bash
source "$(dirname "$0")/../harness.bash"

# model [INTERPOLATION] [NOISE]
model() {
    cat >m.model <<END
input u in [-1, 3] ${1:-hold}
state x in [0, 10]
state v
x' = v
v' = u
let power = u*v in [-4, 4]
output x ${2:-noise 0.5}
END
}

short() {
    printf '%s\n' run,t,v,x,u,power a,0.00,1,2,0,0 a,0.10,2,3,0,1 a,0.20,3,4,1,2 a,0.30,4,5,1,3 \
        a,0.40,5,6,1,4 b,5,6,7,3,-4
}

# flat ROWS [LAST INPUT]: one run that stays at x = 8.
flat() {
    awk -v n="$1" -v last="${2:-0}" 'BEGIN {
        print "t,u,x"; for (i = 1; i <= n; i++) print i "," (i == n ? last : 0) ",8" }'
}

# moments EXPRESSION < STREAM: the mean, deviation and next-row correlation of a function of x.
moments() {
    cells x | awk "{ x = \$1; e = $1; s += e; q += e * e; c += e * before; before = e }
        END { print s / NR, sqrt(q / NR), c / q }"
}

test_a_record_has_inputs_outputs_and_starts() {
    model
    expect_equal "$(short | sample m.model -p | xargs)" \
        'run,t,u,x,v a,0.00,0,2,1 a,0.10,0,3, a,0.20,1,4, a,0.30,1,5, a,0.40,1,6, b,5,3,7,6'
}

test_thinning_loses_no_change_of_an_input() {
    model
    expect_equal "$(short | sample m.model --every 3 -p | xargs)" \
        'run,t,u,x,v a,0.00,0,2,1 a,0.20,1,, a,0.30,1,5, b,5,3,7,6'
    model linear
    short | sample m.model --every 3 >out
    expect_equal "$(cells u <out | xargs);$(cells x <out | xargs)" '0 0 1 1 1 3;2 5 7'
}

test_noise_is_white_and_as_declared() {
    local kind mean deviation correlation
    for kind in 'noise 0.5:(x-8)/0.5' 'noise 25%:(x-8)/2' 'noise 0.7 log:log(x/8)/0.7'; do
        model hold "${kind%:*}"
        read -r mean deviation correlation < <(flat 20000 | sample m.model --noise | moments "${kind#*:}")
        expect_near "$mean" 0 0.03
        expect_near "$deviation" 1 0.02
        expect_near "$correlation" 0 0.03
    done
}

test_noise_repeats_only_for_the_same_record_and_seed() {
    model
    flat 9000 | sample m.model --noise --threads 1 >first
    flat 9000 | tr , ';' | sample m.model --noise --threads 3 | cmp - first
    flat 9000 | sample m.model --noise --seed 2 >reseeded
    flat 9000 1 | sample m.model --noise >other_end
    { flat 9000 && flat 9000; } | sample m.model --noise >twice
    expect_equal "$(for f in first reseeded other_end twice; do cells x <$f; done | sort -u | wc -l)" 45000
}

test_points_are_scaled_to_the_unit_box() {
    model
    expect_equal "$(short | sample m.model --points --every 2 -p | xargs)" 'u,x 0.25,0.2 0.5,0.4 0.5,0.6 1,0.7'
    expect_equal "$(short | sample m.model --points --over power,u --every 4 -p | xargs)" 'power,u 0.5,0.25 1,0.5 0,1'
}

test_points_follow_sparse_inputs_through_long_runs() {
    local kind
    awk -v CONVFMT=%.17g 'BEGIN { print "t,u,x"
        for (i = 0; i <= 30000; i++) print i "," (i % 50 == 20 ? sin(i / 900) : "") ",1" }' >sparse.csv
    # Away from the ends, each interpolation's error has a known bound, and reaches most of it.
    for kind in hold:0.0556 linear:0.000386 cubic:0.000000025; do
        model "${kind%:*}"
        sample m.model sparse.csv --points | cells u >points
        expect_equal "$(wc -l <points)" 30001
        expect_near "$(head -1 points)" 0.2555550983 1e-9
        expect_near "$(awk -v bound="${kind#*:}" 'NR > 1000 && NR < 29000 {
            e = (4 * $1 - 1 - sin((NR - 1) / 900)) ^ 2; if (e > most) most = e }
            END { print sqrt(most) / bound }' points)" 0.97 0.03
    done
}

test_a_dropout_costs_a_point_and_a_plan_has_none() {
    model
    printf '%s\n' t,u,x 0,1,1 1,1, 2,1,3 >log.csv
    expect_status 0 sample m.model log.csv --points
    expect_match 'left out 1 of 3 rows' stderr
    expect_equal "$(cells x <stdout | xargs)" '0.1 0.3'
    head -3 log.csv >plan.csv
    expect_error 2 'plan.csv: the rows have no x.*simulate' sample m.model plan.csv --points
}

test_bad_requests_are_refused() {
    model
    flat 3 >in.csv
    expect_error 2 'v has no range' sample m.model in.csv --points --over v
    expect_error 2 'did you mean.*power' sample m.model in.csv --points --over powr
    expect_error 2 'no column power' sample m.model in.csv --points --over power
    expect_error 2 'u is named twice' sample m.model in.csv --points --over u,u
    expect_error 2 'needs --points' sample m.model in.csv --over u
    expect_error 2 'does not go with --points' sample m.model in.csv --points --noise
    cut -d, -f1,2 in.csv >plan.csv
    expect_error 2 'plan.csv:1: no column x' sample m.model plan.csv
}

test_memory_does_not_grow_with_the_run() {
    needs_plain_build
    model cubic
    flat 3000000 >long.csv
    # The rows alone would take 96 MB.
    ulimit -d 50000
    expect_equal "$(sample m.model long.csv --noise --threads 2 | score long.csv --threads 2 | cells n x)" 3000000
    expect_equal "$(sample m.model long.csv --points --threads 2 -p | wc -l)" 3000001
}

run_tests "$@"
