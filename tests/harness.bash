# shellcheck shell=bash
# Sourced by each tests/e2e/*.sh, which defines functions named test_* and ends with
# `run_tests "$@"`. Each test runs under `set -e` and pipefail in an empty folder of its own, with
# the built tools first on PATH. Arguments pick the tests whose names contain them.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
export ROOT BUILD SHARED GREYPIPE=$ROOT/pipelines GREYPIPE_BIN=$BUILD/bin PATH=$BUILD/bin:$PATH
unset MAKEFLAGS MAKELEVEL MFLAGS
readonly SKIPPED=77

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*" >&2
    exit $SKIPPED
}

needs_shared() {
    [[ -d $SHARED/models ]] || skip "needs the reference data in ../shared"
}

needs_command() {
    local name
    for name; do
        command -v "$name" >/dev/null || skip "needs $name"
    done
}

# For tests that limit memory, or are too slow when instrumented.
needs_plain_build() {
    [[ -z ${SANITIZE:-} ]] || skip "not under the sanitizers"
}

# expect_status STATUS COMMAND...: leaves the command's output in the files stdout and stderr.
expect_status() {
    local status=0
    "${@:2}" >stdout 2>stderr || status=$?
    [[ $status == "$1" ]] || fail "${*:2}: status $status, not $1: $(<stderr)"
}

# expect_error STATUS PATTERN COMMAND...: the command fails, says why, and finishes no stream.
expect_error() {
    expect_status "$1" "${@:3}"
    expect_match "$2" stderr
    if gzip -t <stdout 2>/dev/null; then
        fail "${*:3}: failed, yet finished its stream"
    fi
}

# expect_match PATTERN FILE: an extended regular expression, in a plain or compressed file.
expect_match() {
    grep -Eq -- "$1" <(gzip -dcf "$2") ||
        fail "no match for '$1' in $2: $(gzip -dcf "$2" | head -20)"
}

expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# expect_that A OPERATOR B: compares two numbers, as in `expect_that "$rmse" '<' 0.01`.
expect_that() {
    expect_numbers "$1" "$3"
    awk -v a="$1" -v b="$3" "BEGIN { exit !(a + 0 $2 b + 0) }" || fail "expected $1 $2 $3"
}

# expect_near A B TOLERANCE
expect_near() {
    expect_numbers "$@"
    awk -v a="$1" -v b="$2" -v most="$3" 'BEGIN { exit !(a - b <= most && b - a <= most) }' ||
        fail "$1 is not within $3 of $2"
}

expect_numbers() {
    local text
    for text; do
        [[ $text =~ ^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$ ]] ||
            fail "'$text' is not a number"
    done
}

# cells COLUMN [KEY] < STREAM: a column's cells, in all rows or those whose first cell is KEY.
cells() {
    gzip -dcf | awk -F, -v name="$1" -v key="${2-}" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; if (!at) exit 1; next }
        key == "" || $1 == key { print $at }'
}

# rows < STREAM: the number of rows below the header.
rows() {
    gzip -dcf | awk 'END { print NR - 1 }'
}

# Copies the pendulum example here, with plan, record, test and weights, which are made once.
with_pendulum() {
    local example=$ROOT/pipelines/examples/pendulum made=$BUILD/tests/pendulum again=()
    mkdir -p "$made"
    {
        flock 9
        [[ -e $made/test.csv.gz && ! $(find "$BUILD/bin" -type f -newer "$made/test.csv.gz") ]] || again=(-B)
        make -s "${again[@]}" -C "$example" OUT="$made" weights "$made/test.csv.gz" >&2
    } 9>"$made/lock"
    cp "$example"/{Makefile,*.model,*.inc} "$made"/*.csv.gz .
}

tool_names() {
    basename -s .c "$ROOT"/tools/*.c
}

# wait_until COMMAND...: for a minute at most.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "waited in vain for: $*"
        sleep 0.02
    done
}

run_test() {
    set -eEu -o pipefail
    shopt -s inherit_errexit
    trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
    cd "$2"
    "$1"
}

run_tests() {
    local suite name scratch passed=0 failed=0 skipped=0
    suite=$(basename "$0" .sh)
    scratch=$(mktemp -d)
    # shellcheck disable=SC2064
    trap "rm -rf '$scratch'" EXIT
    for name in $(compgen -A function test_ | grep -F -- "$(printf '%s\n' "$@")"); do
        mkdir "$scratch/$name"
        (run_test "$name" "$scratch/$name") </dev/null >"$scratch/log" 2>&1
        case $? in
        0) echo "ok      $suite: ${name#test_}" && ((++passed)) ;;
        "$SKIPPED") echo "skipped $suite: ${name#test_}: $(tail -1 "$scratch/log")" && ((++skipped)) ;;
        *) echo "FAILED  $suite: ${name#test_}" && ((++failed)) && tail -40 "$scratch/log" | sed 's/^/    /' ;;
        esac
        rm -rf "${scratch:?}/$name"
    done
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0))
}
