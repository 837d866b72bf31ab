# shellcheck shell=bash
# For tests that fit a model to a record of a plant whose parameters are known.

# record PLANT EXCITE_OPTION...: a noisy record of it. SEED picks the inputs and the noise.
record() {
    excite "$@" --seed "${SEED:-1}" | simulate -q "$1" --tolerance 1e-9 |
        sample "$1" --noise --seed "${SEED:-1}" --plain
}

# keep COLUMNS < STREAM: only these columns, in this order.
keep() {
    gzip -dcf | awk -F, -v names="$1" '
        NR == 1 { count = split(names, wanted, ","); for (i = 1; i <= NF; i++) at[$i] = i }
        { for (i = 1; i <= count; i++) printf "%s%s", $at[wanted[i]], i < count ? "," : "\n" }'
}

# fit ARGUMENT...: trains, into the files weights and log.
fit() {
    train "$@" >weights 2>log || fail "train failed: $(<log)"
}

# expect_params SHARE NAME=VALUE...: each is within that share of its true value.
expect_params() {
    local pair
    for pair in "${@:2}"; do
        (expect_near "$(cells value "${pair%=*}" <weights)" "${pair#*=}" \
            "$(awk -v share="$1" -v truth="${pair#*=}" 'BEGIN { print share * sqrt(truth ^ 2) }')") ||
            fail "that was ${pair%=*}, after: $(tail -25 log)"
    done
}

# A mass on a spring, as plant.model and, from poor guesses, as grey.model.
with_spring() {
    cat >spring.inc <<EOF
input u in [-1, 1] ${1-}
state x
state v
x' = v
v' = gain*u - stiffness*x - damping*v
EOF
    cat >plant.model <<'EOF'
include "spring.inc"
const gain = 30
const stiffness = 40
const damping = 0.8
output x noise 0.01
EOF
    cat >grey.model <<'EOF'
include "spring.inc"
param gain = 1
param stiffness = 5
param damping = 5
output x
EOF
}

expect_spring() {
    expect_params "$1" gain=30 stiffness=40 damping=0.8
}
