#!/bin/bash
# Training beside the fastest peer, and its accuracy over ten seeds.
source "$(dirname "$0")/frame.bash"
needs_shared

# rmse NAME < SCORES
rmse() {
    awk -F, -v name="$1" '$1 == name { printf "%.3g\n", $3 }'
}

fact() {
    gzip -dcf "$2" | awk -F, -v name="fit.$1" '$1 == name { printf "%.4g\n", $2 }'
}

# The median and the largest of the numbers in a column of `results`.
spread() {
    cut -d' ' -f"$1" results | sort -g |
        awk '{ v[NR] = $1 } END { printf "%.3g (worst %.3g)", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[NR] }'
}

use_case() {
    model=$SHARED/models/$1-grey.model
    record=$SHARED/records/$1-train.csv.gz
    test=$SHARED/records/$1-test.csv.gz
}

# The peer's own time, which leaves out Python's imports, and its last mean square.
run_peer() {
    time_peer train_casadi.py "$model" "$record" "$test" "$@"
    has_peers || return 0
    peer_seconds=$(awk '$1 == "seconds" { print $2 }' peer.out)
    peer_cost=$(sed -n 's/.*mean square \([0-9.]*\).*/\1/p' peer.out | tail -1)
}

# seeds JOB 'OUTPUTS' 'OPTIONS' [PEER_OPTION...]: medians over ten seeds, on both sides.
seeds() {
    local seed name peer_cost='' summary=''
    : >results
    for seed in {1..10}; do
        REPEATS=1 time_ours "train -q $model $record --seed $seed $3 || true"
        (($# < 4)) || run_peer --seed "$seed" "${@:4}"
        if simulate -q "$model" -w ours.out "$test" 2>/dev/null | score "$test" -p >scores 2>/dev/null; then
            echo "$seconds ${peer_seconds:-0} ${peer_cost:-0} $(fact cost ours.out)" \
                "$(for name in $2; do rmse "$name" <scores; done | xargs)"
        else
            echo "$seconds 0 0 1e99 1e99 1e99"
        fi >>results
    done
    local column=5
    for name in $2; do
        summary+=", $name $(spread $column)"
        column=$((column + 1))
    done
    seconds=$(spread 1 | cut -d' ' -f1)
    [[ -z $peer_cost ]] || peer_seconds=$(spread 2 | cut -d' ' -f1) summary+="; peer's mean square $(spread 3)"
    row "$1" "mean square $(spread 4)$summary"
}

use_case pendulum
seeds 'train pendulum, ten seeds' angle '' --iterations 100
seeds 'train pendulum --no-homotopy, ten seeds' angle --no-homotopy

use_case f16-longitudinal
seeds 'train f16-longitudinal, ten seeds' 'alpha q' '' --iterations 1000
seeds 'train f16-longitudinal --no-homotopy, ten seeds' 'alpha q' --no-homotopy

use_case f16-angular
coefficients() {
    local name
    evaluate -q "$model" -w ours.out "$test" --with Cy,Cz,Cl,Cm,Cn | score "$test" -p >scores
    for name in Cy Cz Cl Cm Cn; do
        printf '%s %s, ' $name "$(rmse $name <scores)"
    done
    echo "mean square $(fact cost ours.out)"
}
REPEATS=5 time_ours "train -q $model $record"
run_peer
row 'train f16-angular' "$(coefficients)$(grep -o ' Cy .*' peer.out | sed "s/^/; peer's/" || true)"
REPEATS=5 time_ours "train -q $model $record --threads 1"
row 'train f16-angular, one thread' "$(coefficients)"
time_ours "GREYPIPE_ISA=avx2 train -q $model $record"
row 'train f16-angular, AVX2' "$(coefficients)"

# Measured records, from poor guesses, scored by their protocol.
for job in silverbox:test_multisine tanks:test; do
    model=$SHARED/models/${job%:*}.model test=$SHARED/data/${job%:*}/${job#*:}.csv.gz
    time_ours "train -q $model $SHARED/data/${job%:*}/train.csv.gz"
    row "train ${job%:*}.model" \
        "${job#*:} $(simulate -q "$model" -w ours.out --fit-start 50 "$test" | score "$test" --skip 50 -p | rmse y) V"
done
