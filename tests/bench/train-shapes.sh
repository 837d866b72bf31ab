#!/bin/bash
# Training on shapes and sizes that it was not tuned to.
source "$(dirname "$0")/frame.bash"
export REPEATS=1
cp "$ROOT"/pipelines/examples/pendulum/{*.model,*.inc} .

record() {
    excite "$@" | simulate -q "$1" | sample "$1" --noise >record.csv.gz
}

# job NAME TRAIN_ARGUMENT...
job() {
    time_ours "train ${*:2} record.csv.gz"
    row "train, $1" "$(sed -n 's/^train: \([a-z ]*[a-z]\).*: \(.*\) after \([0-9]*\) .*/\1, \2, \3 iterations/p' ours.log)"
}

# with_net 'SIZES': the pendulum's grey model with another network, as net.model.
with_net() {
    sed "s/^net .*/net drag(rate, angle, torque) hidden $1/; s/drag(rate)\$/drag(rate, angle, torque)/" grey.model >net.model
}

sed 's/^const stiffness.*/param stiffness = 1/' theory.model |
    sed 's/^let friction.*/param damping = 2\nlet friction = damping*rate/' >linear.model
record theory.model --runs 1 --duration 0.95 --dt 0.05
REPEATS=20 job '20 rows, 2 parameters' linear.model

sed -i 's/torque in \[-5, 5\]/torque in [-3, 3]/' pendulum.inc
record plant.model --runs 1 --duration 3200 --dt 0.05 --hold 0.5
REPEATS=5 job 'one run of 64,000 rows, 26 weights' grey.model
REPEATS=5 job 'the same on one thread' grey.model --threads 1
job 'the same on windows' grey.model --window 5
record plant.model --runs 64 --duration 50 --dt 0.05 --hold 0.5
REPEATS=5 job '64 runs of 1,000 rows, 26 weights' grey.model
REPEATS=5 job 'the same on one thread' grey.model --threads 1
record plant.model --runs 10000 --duration 0.95 --dt 0.05 --hold 0.5
job '10,000 runs of 20 rows, 26 weights' grey.model

with_net 60
record plant.model --runs 1 --duration 50000 --dt 0.05 --hold 0.5
job 'one run of 1,000,000 rows, 302 weights' net.model
record plant.model --runs 40 --duration 25 --dt 0.05 --hold 0.5
with_net '52 52'
job '20,000 rows, two layers, 3,018 weights' net.model

# A rod of 50 cells, heated at one end and measured in three places.
rod() {
    printf '%s\n' 'input heat in [0, 1]' "$@" 'let x0 = heat' 'let x51 = x50' \
        'output x5 noise 0.002' 'output x25 noise 0.002' 'output x50 noise 0.002'
    local i
    for i in {1..50}; do
        echo "state x$i known"
        echo "x$i' = conduction*(x$((i - 1)) - 2*x$i + x$((i + 1))) - loss*x$i - radiation*x$i^2"
    done
}
rod 'const conduction = 20' 'const loss = 0.02' 'const radiation = 0.05' >rod-plant.model
rod 'param conduction = 3' 'param loss = 0.2' 'param radiation = 0.01' >rod.model
record rod-plant.model --runs 4 --duration 100 --dt 0.1 --hold 5
job '50 states, 4,000 rows, 3 parameters' rod.model

lag() {
    printf '%s\n' 'input u in [-1, 1]' 'state x' 'state y' "x' = fast*(delay(u, lag) - x)" \
        "y' = slow*(tanh(x) - y)" 'output y noise 0.01' "$@"
}
lag 'const fast = 1e5' 'const slow = 2' 'const lag = 0.13' >lag-plant.model
lag 'const fast = 1e5' 'param slow = 0.3' 'param lag = 0.05 in [0, 1]' >lag.model
record lag-plant.model --runs 8 --duration 50 --dt 0.05 --hold 0.5
job 'stiff with a delay, 8,000 rows' lag.model
