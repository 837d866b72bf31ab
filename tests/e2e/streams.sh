#!/bin/bash
# What all tools share in reading and writing, seen through `sample`.
source "$(dirname "$0")/../harness.bash"

setup() {
    printf '%s\n' 'input u' 'output y = 2*u' >m.model
    awk -v n="${1:-3}" 'BEGIN { print "run,t,u,y"; for (i = 0; i < n; i++) print "1," i "," sin(i) ",2" }' >in.csv
}

test_gzip_itself_reads_what_we_write_on_any_threads() {
    setup 100000
    sample m.model in.csv --threads 1 >one.gz
    gzip -c in.csv | sample m.model --threads 3 | cmp - one.gz
    gzip -dc one.gz | cmp - in.csv
}

test_times_come_out_as_they_came_in() {
    setup
    printf '%s\n' 't;u;y' '1700000000,050;1;2' 't,u,y' '2024-01-01T00:00:00.50+01:00,1,2' >odd.csv
    expect_equal "$(sample m.model odd.csv | cells t | xargs)" '1700000000.050 2024-01-01T00:00:00.50+01:00'
}

test_the_tanks_file_reads_as_published() {
    needs_shared
    setup
    sample m.model "$SHARED/data/tanks/original.csv" --column u=uVal --column y=yVal --dt 4 >original
    score "$SHARED/data/tanks/test.csv.gz" original >scores
    expect_equal "$(cells n <scores | xargs)" '1024 1024'
    # The published text has five digits.
    expect_that "$(cells max <scores | sort -g | tail -1)" '<=' 5e-5
}

test_other_encodings_and_unreadable_files_are_named() {
    setup
    iconv -t UTF-16 in.csv >wide.csv
    expect_error 2 'wide.csv:1: .*UTF-16.*UTF-8' sample m.model wide.csv
    expect_error 2 'cannot read absent.csv: No such file' sample m.model in.csv absent.csv
    expect_error 2 'cannot read \.: Is a directory' sample m.model .
    expect_error 2 'standard input is empty' sample m.model
}

test_endless_input_is_refused_at_a_limit() {
    setup
    expect_error 2 'longer than the limit' timeout 20 sample m.model <(yes 1 | tr -d '\n')
    expect_error 2 'quote is opened' timeout 20 sample m.model <(cat in.csv && echo '"' && yes 1,2,3,4)
    expect_error 2 'not text' timeout 20 sample m.model /dev/zero
}

test_a_failure_travels_through_a_join() {
    setup 100000
    echo 1,0,0,0 | cat in.csv - >bad.csv
    local option
    for option in --quiet --plain; do
        expect_status 2 sample m.model bad.csv $option
        sample m.model in.csv $option | cat stdout - >joined
        expect_error 2 'unfinished' sample m.model joined
    done
}

test_a_full_disk_fails_and_a_closed_pipe_is_silent() {
    setup 100000
    expect_error 1 'cannot write /dev/full: No space left' sample m.model in.csv -o /dev/full
    echo old >out
    (ulimit -f 20 && expect_error 1 'cannot write out: File too large' sample m.model in.csv -o out)
    expect_equal "$(<out)" old
    { sample m.model in.csv -p 2>stderr || echo $? >status; } | head -1 >/dev/null
    expect_equal "$(<status):$(<stderr)" 141:
}

test_a_file_appears_whole_or_not_at_all() {
    setup 100000
    mkdir folder
    mkfifo feed
    echo 1,0,0,0 | cat in.csv - >bad.csv
    expect_error 2 'backwards' sample m.model bad.csv -o folder/out
    expect_error 2 'cannot write absent/out' sample m.model in.csv -o absent/out
    expect_error 2 'cannot write folder: Is a directory' sample m.model in.csv -o folder
    expect_equal "$(ls -A folder)" ''
    sample m.model feed -o folder/out &
    { cat in.csv && kill -KILL $!; } >feed
    wait $! || true
    # Only a file system without unnamed files may keep a hidden draft.
    expect_equal "$(ls folder)" ''
    [[ $(stat -fc %T .) != @(ext*|tmpfs|xfs|btrfs) ]] || expect_equal "$(ls -A folder)" ''
}

test_output_may_be_an_input_a_link_a_pipe_or_a_device() {
    setup 100000
    cp in.csv own.csv
    chmod 640 own.csv
    mkdir folder
    ln -s ../own.csv folder/link.csv
    sample m.model own.csv own.csv -o folder/link.csv
    [[ -L folder/link.csv ]] || fail "the link was replaced"
    expect_equal "$(rows <own.csv) $(stat -c %a own.csv)" '200000 640'
    ln -s new.csv folder/dangling.csv
    sample m.model in.csv -o folder/dangling.csv
    cmp folder/new.csv in.csv
    mkfifo pipe
    sample m.model in.csv -p -o pipe &
    cmp pipe in.csv
    wait $!
    sample m.model in.csv -o /dev/null
    { echo before && sample m.model in.csv -p -o /dev/stdout && echo after; } >shared
    { echo before && cat in.csv && echo after; } | cmp - shared
}

run_tests "$@"
