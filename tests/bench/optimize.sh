#!/bin/bash
source "$(dirname "$0")/frame.bash"
needs_shared

reached() {
    sed -n 's/.*entropy .* -> \([-0-9.]*\).*/\1/p' ours.log | xargs printf 'entropy %.3f'
}

# first MODEL RUNS ROWS DT HOLD_ROWS: sets `model`, and writes its first plan.
first() {
    model=$SHARED/models/$1.model
    excite "$model" --runs "$2" --dt "$4" --duration "$(awk "BEGIN { print ($3 - 1) * $4 }")" \
        --hold "$(awk "BEGIN { print $4 * $5 }")" >first.csv.gz
}

# beside_peer MODEL RUNS ROWS DT HOLD_ROWS NAMES: the peer has a minute. As it does, we take the
# gap over all rows.
beside_peer() {
    local result
    first "$@"
    time_ours "optimize '$model' first.csv.gz --over $6"
    result="$(reached), gap $(simulate "$model" ours.out -q | sample "$model" --points --over "$6" |
        entropy --gap --plain -q | awk -F, 'NR == 2 { printf "%.4f", $5 }')"
    time_peer design_cma.py "$model" "${@:2:4}" 60 "$6"
    if [[ -n $peer_seconds ]]; then
        peer_seconds=60
        result+="; peer $(tail -2 peer.out | xargs)"
    fi
    row "optimize, $1" "$result"
}

# at_equal_time SECONDS [OPTION...]
at_equal_time() {
    local method
    for method in gradient cma; do
        REPEATS=1 time_ours "optimize '$model' first.csv.gz --method $method --seconds $*"
        row "optimize --method $method --seconds $1, $(basename "$model" -theory.model)" "$(reached)"
    done
}

# alone JOB MODEL RUNS ROWS DT HOLD_ROWS
alone() {
    first "${@:2}"
    REPEATS=1 time_ours "optimize '$model' first.csv.gz"
    row "optimize, $1" "$(reached)"
}

beside_peer pendulum-theory 8 200 0.05 5 torque,angle,rate
beside_peer f16-longitudinal-theory 8 250 0.02 10 alpha,q,de
at_equal_time 2 --over alpha,q,de
alone 'f16-angular, 28 runs of 500 rows' f16-angular-theory 28 500 0.02 10
at_equal_time 5
alone 'f16-angular, 70 runs of 500 rows' f16-angular-theory 70 500 0.02 10
alone 'pendulum, one run of 20,000 rows' pendulum-theory 1 20000 0.05 5
alone 'pendulum, 10,000 runs of 20 rows' pendulum-theory 10000 20 0.05 5

time_ours "excite '$SHARED/models/f16-angular-theory.model' --duration 20000 --dt 0.02"
row 'excite, a million rows of steps'
time_ours "excite '$SHARED/models/f16-angular-theory.model' --duration 20000 --dt 0.02 --signal multisine"
row 'excite, a million rows of multisine'
