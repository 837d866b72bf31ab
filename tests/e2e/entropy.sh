#!/bin/bash
source "$(dirname "$0")/../harness.bash"

# uniform N: points in three dimensions.
uniform() {
    awk -v n="$1" 'BEGIN { srand(1); print "a,b,c"
        while (n--) printf "%.9f,%.9f,%.9f\n", rand(), rand(), rand() }'
}

test_three_points_on_a_line() {
    printf '%s\n' run,x,t a,0,5 a,1,4 b,3,3 | entropy -p >out
    expect_equal "$(head -1 out) $(tail -1 out | cut -d, -f1-3)" 'n,d,k,entropy 3,1,1'
    # ln(2)/3 + ln(2) + ln(2) + gamma
    expect_near "$(cells entropy <out)" 2.194559086208072 1e-12
    # ln(3*2*3)/3 + ln(2) + ln(2) + gamma - 1
    expect_near "$(printf '%s\n' x 0 1 3 | entropy -k 2 | cells entropy)" 1.926967278653478 1e-12
}

test_the_gap_of_a_grid() {
    expect_near "$(printf '%s\n' x 0.1 0.3 0.5 0.7 0.9 | entropy --gap | cells gap)" 0.05 1e-6
    printf '%s\n' x 0.5 7 | entropy --gap 2>log >/dev/null
    expect_match '1 of 2 points lie outside the unit box' log
}

test_equal_points_are_counted_and_share_their_volume() {
    uniform 500 >once.csv
    entropy once.csv once.csv 2>log >twice
    expect_match '500 of 1000 points repeat another' log
    expect_equal "$(cells n <twice)" 1000
    expect_near "$(cells entropy <twice)" "$(entropy once.csv | cells entropy)" 1e-12
}

test_threads_and_instruction_sets_agree() {
    uniform 40000 >points.csv
    entropy points.csv -k 3 --gap --threads 1 >one
    entropy points.csv -k 3 --gap --threads 3 | cmp - one
    local isa
    for isa in base avx2; do
        expect_near "$(GREYPIPE_ISA=$isa entropy points.csv -k 3 | cells entropy)" \
            "$(cells entropy <one)" 1e-12
    done
}

test_what_is_no_set_of_points_is_refused() {
    printf '%s\n' a,b 1,2 3, 5,6 >holes.csv
    expect_error 2 'holes.csv:3: b is empty' entropy holes.csv
    printf '%s\n' a 1 1e200 >huge.csv
    expect_error 2 'huge.csv:3: a is 1e\+200: the limit' entropy huge.csv
    printf '%s\n' a,b 1,2 1,2 1,2 >same.csv
    expect_error 2 'at least 2 different points' entropy same.csv
    uniform 3 >few.csv
    expect_error 2 'k = 3 needs at least 4' entropy few.csv -k 3
    printf '%s\n' run,t 1,0 1,1 >bare.csv
    expect_error 2 'column' entropy bare.csv
}

test_a_column_of_text_is_left_out_aloud() {
    printf '%s\n' ',x,y' '0,0,(1)' '1,1,(2)' '2,3,(4)' >points.csv
    expect_status 0 entropy points.csv
    expect_equal "$(cells d <stdout)" 1
    expect_equal "$(<stderr)" "entropy: points.csv: leaving out the column 'y', which holds text"
}

run_tests "$@"
