#!/bin/bash
# train, with default options and poor guesses, on records as real rigs log them.
source "$(dirname "$0")/../harness.bash"
source "$ROOT/tests/fit.bash"

test_one_long_record() {
    with_spring
    record plant.model --runs 1 --duration 1400 --dt 0.02 --hold 0.2 | keep t,u,x >log.csv
    fit grey.model log.csv
    expect_spring 0.001
    expect_match '^train: converged' log
    expect_near "$(cells value fit.noise.x <weights)" 0.01 0.0002
}

test_many_short_runs_with_unknown_hidden_starts() {
    with_spring
    excite plant.model --runs 300 --duration 0.5 --dt 0.025 --hold 0.1 --plain | keep run,t,u |
        awk -F, -v OFS=, 'NR == 1 { print $0, "x", "v"; next }
            { print $0, $2 == 0 ? sin(NR) : "", $2 == 0 ? 5 * cos(3 * NR) : "" }' |
        simulate plant.model | sample plant.model --noise | keep run,t,u,x >log.csv
    fit grey.model log.csv
    expect_spring 0.02
}

test_runs_of_unequal_length_and_uneven_times() {
    with_spring
    record plant.model --runs 3 --duration 2,20,7 --dt 0.01 --hold 0.25 | keep run,t,u,x |
        awk -F, 'NR == 1 || $3 != before || $2 == 0 || sin(NR * NR) > 0.6; { before = $3 }' >log.csv
    fit grey.model log.csv
    expect_spring 0.01
}

test_no_inputs() {
    cat >prey.inc <<'EOF'
prey' = birth*prey - hunt*prey*hunters
hunters' = food*prey*hunters - death*hunters
output prey noise 0.05
output hunters noise 0.05
EOF
    printf '%s\n' 'include "prey.inc"' 'state prey = 1' 'state hunters = 1' 'const birth = 1.5' \
        'const hunt = 1' 'const food = 1' 'const death = 3' >plant.model
    printf '%s\n' 'include "prey.inc"' 'state prey' 'state hunters' 'param birth = 0.3' \
        'param hunt = 3' 'param food = 0.2' 'param death = 0.5' >grey.model
    simulate -q plant.model --dt 0.1 --duration 30 | sample plant.model --noise >log.csv
    fit grey.model log.csv
    expect_params 0.02 birth=1.5 hunt=1 food=1 death=3
}

test_twenty_rows() {
    printf '%s\n' 'state a' 'param rate = 20' 'param ambient = 0' "a' = rate*(ambient - a)" \
        'output a' >grey.model
    awk 'BEGIN { print "t,a"; for (i = 0; i < 20; i++)
        print 60 * i "," 295 + 60 * exp(-0.004 * 60 * i) + 0.1 * sin(i * i) }' >log.csv
    fit grey.model log.csv
    expect_params 0.02 rate=0.004 ambient=295
}

test_sensors_at_different_rates_with_dropouts_and_sparse_inputs() {
    with_spring
    echo 'output v noise 0.05' | tee -a plant.model >>grey.model
    record plant.model --runs 1 --duration 30 --dt 0.01 --hold 0.3 | keep t,u,x,v |
        awk -F, -v OFS=, 'NR > 1 {
            u = $2; if (u == before) $2 = ""; before = u
            if (NR % 10 != 5 || ($1 > 8 && $1 < 14)) $3 = ""
            if (NR % 7 != 0 || ($1 > 12 && $1 < 16)) $4 = "" } 1' >log.csv
    fit grey.model log.csv
    expect_spring 0.01
}

test_epoch_stamps_several_loggers_and_no_times_give_the_same_fit() {
    with_spring
    record plant.model --runs 1 --duration 10 --dt 0.02 --hold 0.2 | keep t,u,x >log.csv
    fit grey.model log.csv
    local clean
    clean=stiffness=$(cells value stiffness <weights)
    awk -F, -v OFS=, 'NR > 1 { $1 = sprintf("%.2f", $1 + 1798761600) } 1' log.csv >epoch.csv
    fit grey.model epoch.csv
    expect_params 1e-7 "$clean"
    keep t,u <epoch.csv >drive.csv
    keep t,x <epoch.csv >sensor.csv
    fit grey.model --merge drive.csv sensor.csv
    expect_params 1e-7 "$clean"
    keep u,x <log.csv | fit grey.model --dt 0.02
    expect_params 1e-7 "$clean"
}

test_outliers_are_reported_and_discounted() {
    with_spring
    record plant.model --runs 1 --duration 20 --dt 0.02 --hold 0.2 | keep t,u,x |
        awk -F, -v OFS=, 'NR % 29 == 0 { $3 += 20 } 1' >log.csv
    fit grey.model log.csv --robust
    expect_spring 0.003
    expect_match 'log.csv:29: x looks wild' log
    expect_match 'x: 34 of 1001 rows look wild' log
    fit grey.model log.csv
    expect_match 'rows look wild; --robust' log
}

delayed_lag() {
    printf '%s\n' "input u in [-1, 1] $1" 'state x' "x' = (gain*delay(u, lag) - x)/tau" \
        'output x noise 0.005' | tee plant.model >grey.model
    printf '%s\n' 'const gain = 2' 'const tau = 0.5' "const lag = $2" >>plant.model
    printf '%s\n' 'param gain = 0.5' 'param tau = 2 log' 'param lag = 0 in [0, 2]' >>grey.model
    record plant.model --runs 1 --duration 60 --dt 0.1 --hold 1 >log.csv
    fit grey.model log.csv
    expect_params 0.03 gain=2 tau=0.5 lag="$2"
}

test_delay_finer_than_a_row() {
    delayed_lag hold 0.037
    delayed_lag linear 0.037
}

test_delay_of_several_rows() {
    delayed_lag hold 0.73
    delayed_lag cubic 0.73
}

test_per_run_bias() {
    with_spring
    sed -i 's/^output x/param bias = 0 per run\noutput y = x + bias/' grey.model
    record plant.model --runs 4 --duration 10 --dt 0.02 --hold 0.2 | keep run,t,u,x |
        awk -F, -v OFS=, '{ $4 = NR == 1 ? "y" : $4 + 0.1 * $1 } 1' >log.csv
    fit grey.model log.csv
    expect_spring 0.005
    expect_params 0.02 'bias[1]=0.1' 'bias[4]=0.4' bias=0.25
    # White noise of 0.01 over 501 rows.
    expect_near "$(cells sd 'bias[2]' <weights)" 0.00045 0.0001
    simulate grey.model -w weights log.csv --fit-start all | score log.csv >scores
    expect_that "$(cells rmse y <scores)" '<' 0.0105
}

test_relative_noise_and_logarithms_weigh_every_decade() {
    local kind
    for kind in 'noise 2%' 'noise 0.02 log'; do
        printf '%s\n' 'state gut = 100 known' 'state blood known' "gut' = -fast*gut" \
            "blood' = 0.001*fast*gut - slow*blood" "output c = gut + blood $kind" |
            tee plant.model >grey.model
        printf '%s\n' 'const fast = 3' 'const slow = 0.2' >>plant.model
        printf '%s\n' 'param fast = 300 log' 'param slow = 0.001 log' >>grey.model
        simulate -q plant.model --dt 0.1 --duration 30 | sample plant.model --noise >log.csv
        fit grey.model log.csv
        expect_params 0.005 fast=3 slow=0.2
        expect_near "$(cells value fit.cost <weights)" 1 0.25
    done
}

test_prior_meets_the_data_half_way() {
    # Four measurements of 3 with noise 2 weigh as much as a prior of 1 around 1.
    printf '%s\n' 'param level = 1 prior 1' 'output y = level noise 2' >grey.model
    printf '%s\n' t,y 0,3 1,3 2,3 3,3 | fit grey.model
    expect_params 0.005 level=2
}

run_tests "$@"
