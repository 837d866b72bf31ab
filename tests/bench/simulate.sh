#!/bin/bash
# Simulation beside the JAX peer, and on shapes that it was not tuned to.
source "$(dirname "$0")/frame.bash"
pendulum=$ROOT/pipelines/examples/pendulum/plant.model

excite "$pendulum" --runs 1 --duration 1 --dt 0.05 >small.csv.gz
REPEATS=20 time_ours "simulate -q $pendulum small.csv.gz"
row 'simulate, 21 rows' 'with the start of a shell'
excite "$pendulum" --runs 1 --duration 50000 --dt 0.05 --hold 0.25 >long.csv.gz
time_ours "simulate -q $pendulum long.csv.gz"
row 'simulate, one run of 1,000,000 rows'
excite "$pendulum" --runs 50000 --duration 0.95 --dt 0.05 --hold 0.25 >many.csv.gz
time_ours "simulate -q $pendulum many.csv.gz"
row 'simulate, 50,000 runs of 20 rows'
time_ours "evaluate -q $pendulum --with friction --grid rate=-6:6:1000000"
row 'evaluate, a grid of 1,000,000 rows'
printf '%s\n' 'state a = 1' 'state b' 'state c' "a' = -0.04*a + 1e4*b*c" \
    "b' = 0.04*a - 1e4*b*c - 3e7*b^2" "c' = 3e7*b^2" >reactions.model
time_ours "simulate -q reactions.model --dt 400 --duration 400000 </dev/null"
row "simulate, Robertson's reactions to t = 400,000"

needs_shared
model=$SHARED/models/f16-angular-plant.model
excite "$model" --runs 1024 --duration 3.98 --dt 0.02 --hold 0.2 >plan.csv.gz
simulate -q "$model" plan.csv.gz --tolerance 1e-11 >exact.csv.gz
errors() {
    score exact.csv.gz "$1" -p | awk -F, '$1 == "p" || $1 == "alpha" { printf " %s %.1e", $1, $3 }'
}
time_ours "simulate -q $model plan.csv.gz"
time_peer simulate_jax.py "$model" plan.csv.gz peer.csv.gz 4
result="rmse$(errors ours.out)"
if has_peers; then
    peer_seconds=$(awk '$1 == "seconds" { print $2 }' peer.out)
    result+="; peer's$(errors peer.csv.gz)"
fi
row 'simulate f16-angular-plant, 1,024 runs' "$result"
seconds=$("$BUILD/tests/bench/integration" "$model" plan.csv.gz)
peer_seconds=$(awk '$1 == "integration" { print $2 }' peer.out)
row 'simulate f16-angular-plant, integration alone'
time_ours "simulate -q $model plan.csv.gz --threads 1"
row 'simulate f16-angular-plant, one thread'
time_ours "GREYPIPE_ISA=avx2 simulate -q $model plan.csv.gz"
row 'simulate f16-angular-plant, AVX2'
