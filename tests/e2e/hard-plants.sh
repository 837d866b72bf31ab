#!/bin/bash
# train, with default options and poor guesses, on plants that are hard to simulate.
source "$(dirname "$0")/../harness.bash"
source "$ROOT/tests/fit.bash"

# closed_loop LAW DISTURBANCE: a plant with v' = LAW under feedback, and a disturbance that the
# log does not have.
closed_loop() {
    cat >plant.model <<EOF
input wanted in [-0.5, 0.5] cubic
input gust in [-$2, $2]
state x
state v
const a = 9
const b = 2
const c = 0.5
let u = 12*(wanted - x) - 3*v
x' = v
v' = $1 + gust
output x noise 0.002
output u noise 1e-6
EOF
    printf '%s\n' 'input u cubic' 'state x' 'state v' 'param a = 1' 'param b = 0.3' 'param c = 2' \
        "x' = v" "v' = $1" 'output x' >grey.model
    excite plant.model --runs 1 --duration 120 --dt 0.02 --signal multisine | keep t,wanted |
        awk -F, -v most="$2" 'BEGIN { srand(1) } { print $0 "," (NR > 1 ? most * (2 * rand() - 1) : "gust") }' |
        simulate -q plant.model | sample plant.model --noise | keep t,u,x >log.csv
}

test_unstable_plant_under_feedback() {
    closed_loop 'a*sin(x) + b*u - c*v' 0.05
    fit grey.model log.csv
    expect_params 0.03 a=9 b=2
    expect_params 0.1 c=0.5
    expect_match 'fitted on [0-9]+ windows' log
}

test_integrating_plant_under_feedback() {
    closed_loop 'b*u + a*u^3/50' 0.3
    fit grey.model log.csv
    expect_params 0.03 b=2
    expect_match 'fitted on [0-9]+ windows' log
}

test_powers_of_a_hidden_state_are_found_wherever_the_log_begins() {
    printf '%s\n' 'input u in [-0.1, 0.1] cubic' 'state x' 'state v' "x' = w*v" \
        "v' = w*(u - 2*zeta*v - x - square*x^2 - cube*x^3)" >duffing.inc
    printf '%s\n' 'include "duffing.inc"' 'const w = 430' 'const zeta = 0.05' 'const square = 0' \
        'const cube = 4' 'output y = x noise 0.0003' >plant.model
    printf '%s\n' 'include "duffing.inc"' 'param w = 200' 'param zeta = 0.2' 'param square = 0' \
        'param cube = 0' 'param offset = 0' 'output y = x + offset' >grey.model
    record plant.model --duration 6 --dt 0.0016 --hold 0.0032 | keep t,u,y >whole.csv
    local first
    for first in {100..1200..100}; do
        sed "2,${first}d" whole.csv >log.csv
        fit grey.model log.csv --starts 1 --window 0
        expect_params 0.03 w=430 zeta=0.05 cube=4
    done
}

test_a_guess_that_heads_for_a_pole_is_steered_around_it() {
    printf '%s\n' 'input flow in [0.05, 0.3]' 'state cells = 1' 'state food = 5' \
        'let growth = most*food/(half + food)' "cells' = (growth - flow)*cells" \
        "food' = flow*(10 - food) - growth*cells/yield" 'output cells noise 0.03' \
        'output food noise 0.03' >culture.inc
    printf '%s\n' 'include "culture.inc"' 'const most = 0.5' 'const half = 2' 'const yield = 0.4' >plant.model
    printf '%s\n' 'include "culture.inc"' 'param most = 0' 'param half = 1.33' 'param yield = 0.382' >grey.model
    SEED=12 record plant.model --duration 200 --dt 0.5 --hold 10 >log.csv
    fit grey.model log.csv
    expect_params 0.05 most=0.5 half=2 yield=0.4
    # No stage had to accept a run that stuck to the pole.
    expect_that "$(gzip -dc <weights | awk -F, '/^fit.stage.*cost/ { print $2 }' | sort -g | tail -1)" '<' 20
}

test_window_set_by_hand() {
    closed_loop 'a*sin(x) + b*u - c*v' 0.05
    fit grey.model log.csv --window 0.5
    expect_params 0.03 a=9 b=2
    expect_equal "$(cells value fit.window <weights)" 0.5
}

lorenz() {
    printf '%s\n' "x' = sigma*(y - x)" "y' = x*(rho - z) - y" "z' = x*y - beta*z" "$@" >lorenz.inc
    printf '%s\n' 'include "lorenz.inc"' 'state x = -5' 'state y = -7' 'state z = 20' \
        'const sigma = 10' 'const rho = 28' 'const beta = 8/3' >plant.model
    printf '%s\n' 'include "lorenz.inc"' 'state x' 'state y' 'state z' \
        'param sigma = 3' 'param rho = 10' 'param beta = 1' >grey.model
    simulate -q plant.model --dt 0.02 --duration 60 | sample plant.model --noise >full.csv
}

test_chaotic_plant() {
    lorenz 'output x noise 0.2' 'output y noise 0.2' 'output z noise 0.2'
    fit grey.model full.csv
    expect_params 0.01 sigma=10 rho=28 beta=2.6667
    expect_match 'no free run survives' log
}

test_chaotic_plant_with_one_state_measured() {
    lorenz 'output x noise 0.1'
    keep t,x <full.csv | fit grey.model
    expect_params 0.02 sigma=10 rho=28 beta=2.6667
}

test_stiff_reactions() {
    printf '%s\n' 'state a = 1 known' 'state b known' 'state c known' "a' = -k1*a + k3*b*c" \
        "b' = k1*a - k3*b*c - k2*b^2" "c' = k2*b^2" 'output a noise 1%' 'output b noise 1%' |
        tee plant.model >grey.model
    printf '%s\n' 'const k1 = 0.04' 'const k2 = 3e7' 'const k3 = 1e4' >>plant.model
    printf '%s\n' 'param k1 = 1 log' 'param k2 = 1e5 log' 'param k3 = 100 log' >>grey.model
    awk 'BEGIN { print "t\n0"; for (i = 0; i <= 80; i++) print 4e-3 * 10 ^ (i / 10) }' |
        simulate -q plant.model | sample plant.model --noise >log.csv
    fit grey.model log.csv
    expect_params 0.02 k1=0.04 k2=3e7 k3=1e4
    expect_match 'stiff' log
}

# friction LAW: a mass that sticks whenever the force is below its dry friction.
friction() {
    printf '%s\n' 'input u in [-2, 2]' 'state x' 'state v' "x' = v" \
        "v' = (u - viscous*v - $1)/mass" 'output x noise 0.002' | tee plant.model >grey.model
    printf '%s\n' 'const mass = 0.5' 'const viscous = 1' 'const dry = 0.7' >>plant.model
    printf '%s\n' 'param mass = 2 in [0.01, 10]' 'param viscous = 0.2 in [0, 10]' \
        'param dry = 0.1 in [0, 5]' >>grey.model
    record plant.model --runs 1 --duration 30 --dt 0.05 --hold 1 | keep t,u,x >log.csv
    fit grey.model log.csv
    expect_params 0.01 mass=0.5 viscous=1 dry=0.7
}

test_dry_friction_with_sticking() {
    friction 'dry*sign(v)'
    friction 'if(v > 0, dry, -dry)'
}

test_saturation() {
    printf '%s\n' 'input u in [-2, 2]' 'state x' "x' = gain*max(-limit, min(limit, u)) - leak*x*abs(x)" \
        'output x noise 0.01' | tee plant.model >grey.model
    printf '%s\n' 'const gain = 3' 'const limit = 0.8' 'const leak = 2' >>plant.model
    printf '%s\n' 'param gain = 0.5' 'param limit = 1.5' 'param leak = 0.2' >>grey.model
    record plant.model --runs 1 --duration 40 --dt 0.05 --hold 0.5 | fit grey.model
    expect_params 0.02 gain=3 limit=0.8 leak=2
}

test_tank_that_runs_dry() {
    printf '%s\n' 'input u in [-1, 1]' 'state h' "h' = pump*max(u, 0) - outlet*sqrt(h)" \
        'output h noise 0.005' | tee plant.model >grey.model
    printf '%s\n' 'const pump = 1' 'const outlet = 0.9' >>plant.model
    printf '%s\n' 'param pump = 0.2' 'param outlet = 3' >>grey.model
    record plant.model --runs 3 --duration 40 --dt 0.1 --hold 4 | fit grey.model
    expect_params 0.01 pump=1 outlet=0.9
}

test_parameter_in_a_condition_is_named() {
    with_spring
    sed -i 's/gain\*u/gain*if(u > edge, 0, u)/' spring.inc
    echo 'const edge = 5' >>plant.model
    echo 'param edge = 5' >>grey.model
    record plant.model --runs 1 --duration 10 --dt 0.02 --hold 0.2 | fit grey.model
    expect_spring 0.01
    expect_match 'edge: no gradient' log
    expect_match '^edge,5,,.*no gradient' weights
}

# A network with more weights than the record has rows.
test_large_network_on_little_data_neither_overfits_nor_blows_up() {
    printf '%s\n' 'input u in [-2, 2]' 'state x in [-3, 3]' "x' = u - f" 'output x noise 0.03' |
        tee plant.model >grey.model
    echo 'let f = x + 0.5*tanh(2*x)' >>plant.model
    printf '%s\n' 'net loss(x) hidden 40' 'let f = loss(x)' >>grey.model
    record plant.model --runs 1 --duration 20 --dt 0.2 --hold 2 | fit grey.model
    evaluate plant.model --with f --grid x=-0.8:0.8:41 >near
    evaluate -q grey.model -w weights --with f near | score near >scores
    expect_that "$(cells rmse f <scores)" '<' 0.05
    evaluate plant.model --with f --grid x=-3:3:41 >far
    evaluate grey.model -w weights --with f far 2>warning | score far >scores
    expect_that "$(cells max f <scores)" '<' 2
    expect_match "network 'loss' is used outside its training data: x spans -3 to 3" warning
}

test_network_without_ranges_with_two_layers_and_in_an_output() {
    printf '%s\n' 'input u in [-200, 200]' 'state x' "x' = u - f" 'output x noise 0.5' \
        'output y = g noise 0.01' | tee plant.model >grey.model
    printf '%s\n' 'let f = 100*sin(x/80) + x' 'let g = cos(x/50)' >>plant.model
    printf '%s\n' 'net loss(x) hidden 4 3 scale 100' 'net gauge(x) hidden 5' 'let f = loss(x)' \
        'let g = gauge(x)' >>grey.model
    record plant.model --runs 4 --duration 20 --dt 0.1 --hold 1 | fit grey.model
    evaluate plant.model --with f,g --grid x=-70:70:41 >truth
    evaluate grey.model -w weights --with f,g truth | score truth >scores
    expect_that "$(cells rmse f <scores)" '<' 1
    expect_that "$(cells rmse g <scores)" '<' 0.005
}

run_tests "$@"
