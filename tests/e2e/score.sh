#!/bin/bash
source "$(dirname "$0")/../harness.bash"

pair() {
    printf '%s\n' run,t,y,z,only a,0,1,, a,1,3,5, a,2,5,, b,10,7,, >reference.csv
    printf '%s\n' run,t,z,x,y 1,0,0,0,2 1,0.5,0,0,99 1,1,5,0,0 1,2,0,0,5 2,9,0,0,99 2,10,0,0,11 >sim.csv
}

test_errors_match_their_definitions() {
    pair
    score reference.csv <sim.csv >out
    expect_equal "$(cells name <out | xargs)" 'z y'
    expect_equal "$(cells n <out | xargs)" '1 4'
    # The errors in y are 1, -3, 0 and 4, and the reference's variance is 5.
    expect_near "$(cells rmse y <out)" 2.549509756796392 1e-14
    expect_near "$(cells nrmse y <out)" 1.140175425099138 1e-14
    expect_equal "$(cells bias y <out) $(cells max y <out)" '0.5 4'
    expect_equal "$(cells rmse z <out),$(cells nrmse z <out)" 0,
}

test_skip_counts_the_rows_of_each_reference_run() {
    pair
    expect_equal "$(score reference.csv sim.csv --skip 2 -p | tail -n +2 | xargs)" 'z,0,,,, y,1,0,,0,0'
    expect_error 2 'no measurement.*--skip' score reference.csv sim.csv --skip 3
}

test_a_measurement_needs_a_partner() {
    pair
    grep -v '^1,2,' sim.csv >short.csv
    expect_error 2 'reference.csv:4: y at t = 2 has no partner.*no row' score reference.csv short.csv
    sed 's/^1,1,5/1,1,/' sim.csv >gap.csv
    expect_error 2 'reference.csv:3: z at t = 1 .*empty cell' score reference.csv gap.csv
    head -5 sim.csv >one.csv
    expect_error 2 'reference.csv:5: run b has no partner' score reference.csv one.csv
    echo 3,0,0,0,0 >>sim.csv
    expect_error 2 'sim.csv:8: run 3 has no partner' score reference.csv sim.csv
}

test_times_pair_exactly_at_an_epoch() {
    printf '%s\n' t,y 1700000000.000002,2 1700000000.000004,4 >reference.csv
    { echo t,y && for i in 1 2 3 4; do echo "1700000000.00000$i,$i"; done; } >sim.csv
    expect_equal "$(score reference.csv sim.csv | cells rmse)" 0
    sed -i 3d sim.csv
    expect_error 2 'no partner' score reference.csv sim.csv
}

test_rounded_times_and_other_clocks_pair() {
    printf '%s\n' t,y 0,1 0.3,2 >sim.csv
    printf '%s\n' t,y 0,1 0.30000000000000004,2 >rounded.csv
    printf '%s\n' t,y 2024-05-01T12:00:00Z,1 2024-05-01T12:00:00.3Z,2 >dated.csv
    expect_equal "$(score rounded.csv sim.csv | cells n)" 2
    expect_equal "$(score dated.csv sim.csv | cells rmse)" 0
}

test_renames_and_spacing_apply_where_they_fit() {
    printf '%s\n' '"yVal","Ts",' 1,4, 3,, '' >reference.csv
    printf '%s\n' t,y 0,2 4,4 >sim.csv
    expect_equal "$(score reference.csv sim.csv --column y=yVal --dt 4 | cells rmse y)" 1
    expect_error 2 'share no column' score reference.csv sim.csv --dt 4
    expect_error 2 'no file has' score sim.csv sim.csv --column y=typo
    expect_error 2 'prediction has no column t' score sim.csv reference.csv
}

test_grids_without_time_pair_by_row() {
    printf '%s\n' x,f 0,1 1,2 >true.csv
    expect_equal "$(printf '%s\n' x,f 0,3 1,4 | score true.csv | cells rmse f)" 2
}

test_loggers_merge_into_the_reference() {
    printf '%s\n' t,y 0,1 2,1 >slow.csv
    printf '%s\n' t,z 1,0 >other.csv
    printf '%s\n' t,y,z 0,2,0 1,2,3 2,2,0 | score --merge slow.csv other.csv >out
    expect_equal "$(cells rmse <out | xargs)" '1 3'
}

test_bad_usage_is_refused() {
    pair
    expect_error 2 'no reference' score
    expect_error 2 'both the reference and the prediction' score -
    expect_error 2 "unexpected argument 'c'" score reference.csv sim.csv c
}

run_tests "$@"
