#!/bin/bash
# What every tool does about bad usage, and when the machine lets it down.
source "$(dirname "$0")/../harness.bash"

# A job for each tool. INPUT is its main input, and it writes to standard output.
declare -rA JOBS=(
    [excite]='plant.model --runs 2 --duration 2 --dt 0.05'
    [optimize]='theory.model INPUT'
    [simulate]='grey.model -w weights.csv.gz INPUT'
    [sample]='plant.model INPUT --noise'
    [entropy]='INPUT'
    [train]='grey.model INPUT -w weights.csv.gz --iterations 2'
    [score]='INPUT short.csv.gz'
    [evaluate]='grey.model -w weights.csv.gz INPUT --with friction'
    [plot]='INPUT'
    [report]='grey.model -w weights.csv.gz INPUT'
    [codegen]='grey.model -w weights.csv.gz'
)
readonly NO_STREAM='@(plot|report|codegen)'

# for_each_tool CHECK: calls it with `tool` and the array `job` set, and the input in input.csv.gz.
for_each_tool() {
    with_pendulum
    excite plant.model --runs 2 --duration 1 --dt 0.05 --hold 0.25 | simulate plant.model -q >short.csv.gz
    local words
    for tool in $(tool_names); do
        [[ $tool != plot ]] || command -v gnuplot >/dev/null || continue
        read -ra words <<<"${JOBS[$tool]}"
        job=("$tool" "${words[@]/INPUT/input.csv.gz}")
        rm -rf input.csv.gz && cp short.csv.gz input.csv.gz
        result=result.csv.gz
        case $tool in plot) result=result.svg ;; report) result=result.html ;; codegen) result=result.c ;; esac
        "$1"
        rm -f "$result"
    done
}

takes_input() {
    [[ ${JOBS[$tool]} == *INPUT* ]]
}

test_help_and_version() {
    for tool in $(tool_names); do
        expect_status 0 "$tool" --help
        expect_match "^Usage: $tool " stdout
        expect_status 0 "$tool" --version
        expect_match "^$tool \(greypipe\) [0-9]" stdout
    done
}

test_bad_usage_travels_through_a_join() {
    check() {
        expect_error 2 "^$tool: unknown option --queit; did you mean --quiet" "${job[@]}" --queit
        # shellcheck disable=SC2053
        [[ $tool != $NO_STREAM ]] || return 0
        cat short.csv.gz stdout short.csv.gz >joined
        expect_status 2 sample plant.model joined
    }
    for_each_tool check
}

test_quiet_says_nothing_and_the_locale_changes_nothing() {
    needs_command localedef
    [[ -e /usr/share/i18n/locales/de_DE ]] || skip "needs the package locales"
    localedef -i de_DE -f ISO-8859-1 "$PWD/de_DE"
    local german=(env LOCPATH="$PWD" LC_ALL=de_DE)
    expect_equal "$("${german[@]}" printf %.1f 1)" 1,0
    check() {
        LC_ALL=C "${job[@]}" --quiet -o "$result" 2>said
        expect_equal "$(<said)" ""
        mv "$result" expected
        "${german[@]}" "${job[@]}" --quiet -o "$result"
        cmp expected "$result"
    }
    for_each_tool check
}

test_full_disk() {
    check() {
        # shellcheck disable=SC2016
        expect_status 1 bash -c '"$@" >/dev/full' - "${job[@]}"
        expect_match "^$tool: .*No space left" stderr
    }
    for_each_tool check
}

# A limit on the size of files stands in for a disk that fills up on the way.
test_a_failed_write_keeps_the_old_file() {
    check() {
        echo old >"$result"
        local before status=0
        touch stderr && before=$(ls -A)
        prlimit --fsize=30 "${job[@]}" -o "$result" 2>&1 | cat >stderr || status=$?
        expect_equal "$tool $status" "$tool 1"
        expect_match "^$tool: " stderr
        expect_equal "$(<"$result")" old
        expect_equal "$(ls -A)" "$before"
    }
    for_each_tool check
}

test_closed_pipe_is_silent() {
    check() {
        # shellcheck disable=SC2016
        expect_status 141 perl -e 'pipe my $in, my $out; close $in; open STDOUT, ">&", $out; exec @ARGV' \
            "${job[@]}" --quiet
        expect_equal "$(<stderr)" ""
    }
    for_each_tool check
}

test_unreadable_input() {
    check() {
        expect_error 2 "^$tool: .*missing/$result" "${job[@]}" -o "missing/$result"
        takes_input || return 0
        rm input.csv.gz
        expect_error 2 "^$tool: .*input.csv.gz.*No such file" "${job[@]}"
        mkdir input.csv.gz
        expect_error 2 "^$tool: .*input.csv.gz.*directory" "${job[@]}"
        rmdir input.csv.gz && touch input.csv.gz
        expect_error 2 "^$tool: .*input.csv.gz" "${job[@]}" -o "$result"
        head -c -1 short.csv.gz >input.csv.gz
        expect_error 2 "^$tool: .*input.csv.gz" "${job[@]}" -o "$result"
        [[ ! -e "$result" ]] || fail "$tool wrote a result from a cut-off stream"
    }
    for_each_tool check
}

test_no_input_is_replaced() {
    check() {
        if takes_input && [[ $tool != @(optimize|sample|simulate) ]]; then
            expect_error 2 'would replace an input' "${job[@]}" -o ./input.csv.gz
            cmp input.csv.gz short.csv.gz
        fi
        [[ ${job[1]} != *.model ]] || expect_error 2 'would replace an input' "${job[@]}" -o pendulum.inc
    }
    for_each_tool check
    expect_error 2 'would replace an input' codegen grey.model -w weights.csv.gz -o weights.csv.gz
    expect_error 2 'would replace an input' train grey.model record.csv.gz --correlation record.csv.gz
    # shellcheck disable=SC2094
    expect_error 2 'would replace an input' train grey.model -o record.csv.gz <record.csv.gz
    expect_error 2 'would replace an input' report plant.model --test test.csv.gz -o test.csv.gz
    expect_error 2 'would replace an input' optimize theory.model plan.csv.gz --given test.csv.gz -o test.csv.gz
    expect_error 2 'would replace an input' "$GREYPIPE/stages" grey.model record.csv.gz -o record.csv.gz
    train grey.model record.csv.gz -w weights.csv.gz --iterations 1 -o weights.csv.gz
}

test_two_results_never_share_a_file() {
    with_pendulum
    local job=(train theory.model record.csv.gz --iterations 0)
    expect_error 2 'both name ./new.csv' "${job[@]}" -o new.csv --correlation ./new.csv
    [[ ! -e new.csv ]]
    ln -s weights.csv.gz link
    expect_error 2 'both name link' "${job[@]}" -o weights.csv.gz --correlation link
    mkdir apart
    "${job[@]}" -o new.csv --correlation apart/new.csv
    "${job[@]}" -o /dev/null --correlation /dev/null
}

test_forbidden_input() {
    local deprived=()
    ((EUID != 0)) || deprived=(setpriv --bounding-set '-dac_override,-dac_read_search')
    "${deprived[@]}" true || skip "root cannot give up its right to read everything"
    check() {
        takes_input || return 0
        chmod 0 input.csv.gz
        expect_error 2 "^$tool: .*input.csv.gz.*Permission denied" "${deprived[@]}" "${job[@]}"
    }
    for_each_tool check
}

# short_of_memory ALLOCATIONS FAILURES: the job says so or, and then this is false, does without.
short_of_memory() {
    local status=0
    timeout 60 env LD_PRELOAD="$PWD/scarce.so" ALLOCATIONS="$1" FAILURES="$2" \
        "${job[@]}" --quiet -o "$result" >stdout 2>stderr || status=$?
    if ((status == 0)); then
        cmp expected "$result" || fail "$tool gave another result when allocation $1 failed"
        rm "$result"
        return 1
    fi
    [[ $status == 1 && ! -e $result && $(<stderr) == "$tool: "*memory* ]] ||
        fail "$tool, with $2 failures after $1 allocations: status $status: $(<stderr)"
}

# Fails each of a job's first allocations and a spread of the later ones: alone, and with all that
# follow. SPREAD=1000000 leaves none out.
test_exhausted_memory() {
    needs_plain_build
    cc -shared -fPIC -O1 "$ROOT/tests/e2e/scarce-memory.c" -o scarce.so
    check() {
        local allowed=0
        "${job[@]}" --quiet -o "$result"
        mv "$result" expected
        while short_of_memory "$allowed" 1000000; do
            short_of_memory "$allowed" 1 || true
            allowed=$((allowed + 1 + allowed / ${SPREAD:-6}))
        done
        ((allowed > 0)) || fail "$tool never ran short"
    }
    for_each_tool check
}

test_a_real_memory_limit() {
    needs_plain_build
    with_pendulum
    sed -i 's/hidden 8/hidden 70 70/' grey.model
    expect_error 1 '^train: .*memory' timeout 60 prlimit --as=$((250 << 20)) train grey.model record.csv.gz
}

has_moved_on() {
    [[ -e state ]] && ! cmp -s state earlier
}

# resumes TOOL ARGUMENT...: each signal in turn stops the job a little further on, and the same
# command then ends as if none had. The job must last well over the time between three checkpoints.
resumes() {
    local signal status job=("$@" --threads 1 --checkpoint state -o result)
    "$@" -o expected
    for signal in INT TERM KILL; do
        env --default-signal=INT "${job[@]}" 2>said &
        wait_until has_moved_on
        kill -$signal $!
        status=0 && wait $! || status=$?
        expect_equal "$status" $((128 + $(kill -l $signal)))
        [[ ! -e result ]] || fail "SIG$signal left a result"
        cp state earlier
        expect_error 2 'checkpoint of a job with another' "${job[@]}" --seed 99
        cmp state earlier
    done
    expect_status 0 "${job[@]}"
    expect_match 'resuming from state' stderr
    cmp expected result
    expect_equal "$(find . -name 'state*')" ""
}

test_train_resumes_after_each_signal() {
    needs_plain_build
    with_pendulum
    resumes train grey.model record.csv.gz --starts 64
}

test_optimize_resumes_after_each_signal() {
    needs_plain_build
    with_pendulum
    resumes optimize theory.model plan.csv.gz --iterations 15000
}

test_a_killed_job_fails_the_next_tool() {
    with_pendulum
    mkfifo input
    train grey.model input >cut.csv.gz &
    wait_until test -s cut.csv.gz
    kill -KILL $!
    cat weights.csv.gz cut.csv.gz >joined
    expect_error 2 joined train grey.model record.csv.gz -w joined --iterations 0
}

test_a_terminal_gets_text_and_a_live_line() {
    needs_command script
    with_pendulum
    script -qec 'train grey.model record.csv.gz --until 0.3' /dev/null >screen
    expect_match '^(.*\[K)?name,value' screen
    expect_match $'\rtrain: .*\033\\[K' screen
    train grey.model record.csv.gz --until 0.3 2>said >/dev/null
    if grep -q $'[\r\033]' said; then fail "a live line went to a file"; fi
}

run_tests "$@"
