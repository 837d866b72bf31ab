# shellcheck shell=bash
# Sourced by each tests/bench/*.sh, which runs in an empty folder with the built tools first on
# PATH. For each line of the table: time_ours, then time_peer if there is one, then row.
set -eu -o pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
export ROOT SHARED GREYPIPE=$ROOT/pipelines GREYPIPE_BIN=$BUILD/bin PATH=$BUILD/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
seconds='' megabytes='' peer_seconds=''

has_shared() {
    [[ -d $SHARED/models ]]
}

needs_shared() {
    has_shared && return
    echo "${0##*/}: the rest is skipped: it needs the reference data in ../shared" >&2
    exit 0
}

# PEERS names a Python that has the peers' packages, or the environment that holds it.
has_peers() {
    [[ -n ${PEERS:-} && -d $SHARED/peers ]]
}

# Runs a command, and prints its seconds and its peak megabytes to the file `cost`.
measure() {
    local start=$EPOCHREALTIME
    /usr/bin/time -f %M -o kilobytes "$@" || return
    awk -v start="${start/,/.}" -v end="${EPOCHREALTIME/,/.}" \
        '{ printf "%.4g %.0f\n", end - start, $1 / 1024 }' kilobytes >cost
}

# time_ours 'SHELL COMMAND': the best of REPEATS runs. Its output is left in ours.out and ours.log.
time_ours() {
    local i
    for ((i = 0; i < ${REPEATS:-3}; i++)); do
        measure bash -o pipefail -c "$1" >ours.out 2>ours.log || { cat ours.log >&2 && exit 1; }
        cat cost
    done >costs
    read -r seconds megabytes < <(sort -g costs)
}

# time_peer SCRIPT ARGUMENT...: does nothing without PEERS. Its output is left in peer.out. Where
# the peer reports its own time, which leaves out Python's imports, set peer_seconds to that.
time_peer() {
    : >peer.out
    has_peers || return 0
    local python=$PEERS
    [[ -d $python ]] && python+=/bin/python
    measure env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONDONTWRITEBYTECODE=1 \
        "$python" "$SHARED/peers/$1" "${@:2}" >peer.out
    read -r peer_seconds _ <cost
}

# row JOB [RESULT]: RESULT says how good the answer was.
row() {
    local ratio=
    [[ -z $peer_seconds ]] || ratio=$(awk "BEGIN { printf \"%.1fx\", $peer_seconds / $seconds }")
    printf '%-52s %9s %6s %9s %7s  %s\n' "$1" "$seconds" "$megabytes" "$peer_seconds" "$ratio" "${2-}"
    seconds='' megabytes='' peer_seconds=''
}
