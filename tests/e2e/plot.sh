#!/bin/bash
source "$(dirname "$0")/../harness.bash"

# wave ROWS OFFSET: two runs of an input u and an output y.
wave() {
    awk -v rows="$1" -v offset="$2" 'BEGIN {
        print "run,t,u,y"
        for (run = 1; run <= 2; run++)
            for (i = 0; i < rows; i++)
                print run "," i / 10 "," int(i / 10) % 2 "," sin(i / 10) + offset * run
    }'
}

# The words and numbers in a picture, one a line.
texts() {
    xmllint --xpath '//*[local-name()="text"]//text()' "$1" | sed 's/^ *//'
}

# The commands and data that plot gives to gnuplot.
commands_of() {
    mkdir -p spy
    printf '#!/bin/sh\ncat\n' >spy/gnuplot
    chmod +x spy/gnuplot
    PATH=$PWD/spy:$PATH plot "$@"
}

test_writes_each_format() {
    wave 50 0 | gzip >record.csv.gz
    plot record.csv.gz -o a.png
    expect_equal "$(head -c 4 a.png | tail -c 3)" PNG
    plot -o a.SVG --title 'A wave' --width 500 --height 400 <record.csv.gz
    expect_equal "$(xmllint --xpath 'string(/*/@viewBox)' a.SVG)" "0 0 500 400"
    texts a.SVG >words
    expect_match '^A wave$' words
    expect_match '^t, runs end to end$' words
    plot record.csv.gz >picture
    expect_match '\*\*\*' picture
    expect_equal "$(grep -c $'\e' picture)" 0
}

test_residuals_pair_rows_by_time() {
    wave 50 0 | awk 'NR == 1 || NR % 3 == 2' >measured.csv
    wave 50 0.25 >predicted.csv
    plot measured.csv - --run 2 -o fit.svg <predicted.csv
    texts fit.svg >words
    expect_equal "$(grep residual words)" "y residual, RMS 0.5"
    plot measured.csv predicted.csv --to 4.85 -o fit.svg
    texts fit.svg >words
    expect_equal "$(grep residual words)" "y residual, RMS 0.25"
    expect_match '^predicted.csv$' words
}

test_a_spike_survives_thinning() {
    awk 'BEGIN {
        print "t,y"
        for (i = 0; i < 200000; i++)
            print i "," (i == 77777 ? 12.5 : i == 77779 ? -7.25 : sin(i))
    }' >long.csv
    commands_of long.csv --format svg >commands
    expect_match '^77777 12.5$' commands
    expect_match '^77779 -7.25$' commands
    expect_that "$(wc -l <commands)" '<' 2100
}

test_a_dropout_breaks_the_line() {
    awk 'BEGIN { print "t,y"; for (i = 0; i < 3000; i++) print i "," (i > 999 && i < 2000 ? "" : i) }' |
        commands_of --format svg >commands
    expect_equal "$(grep -A2 '^999 999$' commands | tr '\n' '|')" "999 999||2000 2000|"
}

test_points_get_the_unit_box_and_records_the_models_limits() {
    printf 'a,b\n0.1,0.7\n0.4,0.2\n0.3,0.9\n0.8,0.5\n' | commands_of --format svg >commands
    expect_equal "$(grep -A4 -m1 '^0 0$' commands | tr '\n' '|')" "0 0|1 0|1 1|0 1|0 0|"
    printf "input u in [-2, 3]\nstate y in [-4, 5]\ny' = u\n" >box.model
    wave 20 0 | commands_of --kind coverage -m box.model --format svg >commands
    expect_equal "$(grep -A2 -m1 '^-2 -4$' commands | tr '\n' '|')" "-2 -4|3 -4|3 5|"
}

test_a_grid_gives_a_map_whichever_way_it_runs() {
    awk 'BEGIN { print "a,b,f"; for (a = 0; a < 4; a++) for (b = 0; b < 3; b++) print a "," b "," 10*a + b }' |
        commands_of --format svg >forward
    awk 'BEGIN { print "a,b,f"; for (b = 2; b >= 0; b--) for (a = 0; a < 4; a++) print a "," b "," 10*a + b }' |
        commands_of --format svg >backward
    expect_match 'with image' forward
    expect_match '^3 1 31$' forward
    cmp forward backward
}

test_a_third_axis_is_sliced_in_the_middle() {
    awk 'BEGIN {
        print "a,b,c,f"
        for (a = 0; a < 3; a++) for (b = 0; b < 3; b++) for (c = 4; c < 7; c++) print a "," b "," c "," a b c
    }' >grid.csv
    plot grid.csv -o map.svg
    texts map.svg >words
    expect_match '^f at c = 5$' words
    commands_of grid.csv --format svg >commands
    expect_match '^2 1 215$' commands
}

test_a_curve_shows_where_the_data_lay() {
    wave 50 0 >record.csv
    awk 'BEGIN { print "y,f"; for (y = -2; y <= 2; y += 0.5) print y "," y * y }' >curve.csv
    commands_of curve.csv record.csv --format svg >commands
    expect_match '^-1.5 2.25$' commands
    expect_match '^-1.48 0$' commands
    expect_match '^-0.92 (1|0\.[0-9]+)$' commands
    plot curve.csv record.csv -o curve.png
}

test_weights_give_the_path() {
    printf '%s\n' name,value k,2 fit.stage.1.tau,0.25 fit.stage.1.cost,900 fit.stage.2.tau,1 \
        fit.stage.2.cost,1.5 >weights.csv
    commands_of weights.csv --format svg >commands
    expect_match '^2 1.5$' commands
    cat weights.csv weights.csv | plot -o path.svg
    texts path.svg >words
    expect_match '^set 2$' words
    head -2 weights.csv >typed.csv
    expect_error 2 'typed.csv: no stages' plot typed.csv
}

test_names_stay_text() {
    # shellcheck disable=SC2016
    local name names=('`touch ran`' "';system('touch ran');'" '";!touch ran' '<b>&#x;&amp;' '@x_1^{2} \n 5% é')
    for name in "${names[@]}"; do
        printf 't,"%s"\n0,1\n1,2\n' "${name//\"/\"\"}" >"$name.csv"
        plot "$name.csv" "$name.csv" --title "$name" -o names.svg
        texts names.svg | sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' >words
        expect_equal "$(grep -cxF -e "$name" -e "$name.csv" words)" 4
        plot "$name.csv" "$name.csv" --title "$name" -o names.png
        plot "$name.csv" --title "$name" >picture
        grep -qF -- "$name" picture
    done
    [[ ! -e ran ]] || fail "a name was run"
}

test_odd_data_still_draws() {
    local rows
    for rows in 't,y\n5,1\n' 't,y\n0,3\n1,3\n' 't,y\n1.7e9,1e-300\n1700000000.5,-1e300\n' 'y\n2\n' \
        't,y\n0,1000000.0001\n1,1000000.0002\n' 'a,b\n1,\n2,7\n'; do
        # shellcheck disable=SC2059
        printf "$rows" >odd.csv
        plot odd.csv -o odd.svg
        xmllint --noout odd.svg
        plot odd.csv >picture
    done
}

test_bad_requests_leave_no_file() {
    wave 50 0 | gzip >record.csv.gz
    expect_error 2 'end the name with .svg' plot record.csv.gz -o a.jpg
    expect_error 2 "no column 'z'" plot record.csv.gz --only y,z -o a.svg
    expect_error 2 "no run '3'" plot record.csv.gz --run 3 -o a.svg
    expect_error 2 'runs from 0 to 9.8' plot record.csv.gz --from 20 -o a.svg
    expect_error 2 'not weights' plot record.csv.gz --kind path -o a.svg
    printf 't,y\n0,1\n2,1\n1,1\n' >backward.csv
    expect_error 2 'backward.csv:4' plot backward.csv -o a.svg
    head -c -9 record.csv.gz >cut.csv.gz
    expect_error 2 'cut.csv.gz' plot cut.csv.gz -o a.svg
    expect_error 1 'gnuplot is not on the PATH' env PATH="$BUILD/bin" plot record.csv.gz -o a.svg
    [[ -z $(compgen -G 'a.*') ]] || fail "a file was left"
}

test_a_log_pairs_with_a_prediction_in_any_spelling() {
    wave 50 0 | sed '1s/.*/Run,Time,U [V],Y (m)/' >log.csv
    wave 50 0.25 >predicted.csv
    plot log.csv predicted.csv --column t=Time --only y --run 2 -o fit.svg
    expect_equal "$(texts fit.svg | grep residual)" "Y residual, RMS 0.5"
    printf "input u in [-2, 3]\nstate y in [-4, 5]\ny' = u\n" >box.model
    commands_of log.csv --kind coverage --only U,Y -m box.model --format svg >commands
    expect_match '^-2 -4$' commands
    expect_error 2 'y=Height: no file has' plot log.csv predicted.csv --column t=Time --column y=Height
    printf 't,p,P\n0,1,5\n1,2,6\n' >both.csv
    printf 't,P\n0,7\n1,8\n' | plot both.csv - -o fit.svg
    expect_equal "$(texts fit.svg | grep residual)" "P residual, RMS 2"
}

run_tests "$@"
