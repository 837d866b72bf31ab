#!/bin/bash
source "$(dirname "$0")/../harness.bash"

# query PAGE XPATH
query() {
    xmllint --html --xpath "$2" "$1" 2>/dev/null
}

# score_of PAGE SET COLUMN: a cell of the summary's first row for the SETth set of records.
score_of() {
    query "$1" "string((//table)[$2]/tr[1]/td[$3])"
}

# picture PAGE ALT: the first picture with that description, as SVG.
picture() {
    local source
    source=$(query "$1" "string(//img[starts-with(@alt, '$2')]/@src)")
    source=${source#data:image/svg+xml,}
    source=${source//\\/\\\\}
    printf '%b' "${source//%/\\x}"
}

# A decay from a known start, so that every residual has a closed form.
decay() {
    printf '%s\n' 'param k = 1 in [0, 5]' 'state x = 1 known' "x' = -k*x" 'output x noise 0.1' >decay.model
    printf '%s\n' name,value,sd,note 'k,2,0.125,near <a> bound' >weights.csv
}

# measured ERROR...: a run for each error, which alternates in sign after the first row.
measured() {
    awk -v errors="$*" 'BEGIN {
        print "run,t,x"
        for (run = 1; run <= split(errors, error); run++)
            for (i = 0; i < 100; i++)
                printf "%d,%g,%.12g\n", run, i / 50, exp(-i / 25) + (i ? (i % 2 ? 1 : -1) * error[run] : 0)
    }'
}

test_sets_are_scored_apart() {
    decay
    measured 0.1 >train.csv
    measured 0.3 >test.csv
    report decay.model -w weights.csv train.csv --test test.csv -o page.html
    expect_equal "$(query page.html 'string((//h3)[2])')" "Held out: test.csv"
    expect_near "$(score_of page.html 1 3)" 0.0995 0.0001
    expect_near "$(score_of page.html 1 4)" 0.995 0.001
    expect_near "$(score_of page.html 2 3)" 0.2985 0.001
    expect_near "$(score_of page.html 2 5)" 0.3 0.001
    expect_equal "$(query page.html 'count(//p[@class="warning"])')" 0
    expect_match 'autocorrelation, -0.99 at lag 1' page.html
}

test_shows_equations_and_parameters() {
    decay
    measured 0.1 | report decay.model -w weights.csv >page.html
    expect_equal "$(query page.html 'string(//pre[1])' | grep .)" "$(<decay.model)"
    expect_equal "$(query page.html '//tr[td="k"]/td/text()' | tr '\n' '|')" "k|2|0.12|1|0 to 5|near &lt;a&gt; bound|"
    expect_match 'No record was held out' page.html
}

test_runs_are_listed_and_the_worst_drawn() {
    decay
    measured 0.1 0.4 0.2 >train.csv
    report decay.model -w weights.csv train.csv --pictures 2 -o page.html
    expect_equal "$(query page.html '//details//tr/td[3]/text()' | tr '\n' ' ')" "0.0995 0.398 0.199 "
    expect_equal "$(query page.html '//details[div/img]/summary/text()' | tr '\n' '|')" "Run 2, the worst|Run 3|"
}

test_warns_of_other_records_and_unfinished_training() {
    decay
    printf '%s\n' fit.rows,100,, fit.tau,0.25,, >>weights.csv
    measured 0.1 0.1 >both.csv
    report decay.model -w weights.csv both.csv -o page.html
    expect_match 'trained on 100 rows.* have 200' page.html
    expect_match 'stopped early, at 25%' page.html
}

test_a_diverged_run_gets_no_figure() {
    printf '%s\n' 'state x = 1 known' "x' = x^2" 'output x noise 0.1' >runaway.model
    measured 0.1 | report runaway.model -o page.html
    expect_equal "$(score_of page.html 1 3)" diverged
}

test_a_trained_model_gives_a_whole_page() {
    with_pendulum
    report grey.model -w weights.csv.gz record.csv.gz --test test.csv.gz -o page.html
    expect_near "$(score_of page.html 1 4)" 1 0.1
    expect_equal "$(query page.html 'count(//@src[not(starts-with(., "data:"))] | //script | //link)')" 0
    local href name
    for href in $(query page.html '//a/@href' | grep -o '#[a-z0-9]*'); do
        expect_equal "$(query page.html "count(//*[@id='${href#?}'])")" 1
    done
    for name in angle 'rate residual' 'drag()' 'each pair' 'weighted mean square'; do
        picture page.html "$name" | xmllint --noout -
    done
    mv page.html first.html
    bash -c "$(query first.html 'string(//pre[starts-with(., "report")])')"
    cmp page.html first.html
}

# spying COMMAND...: keeps what it tells gnuplot in the file `commands`.
spying() {
    mkdir spy
    printf '#!/bin/sh\ntee -a %s/commands | %s\n' "$PWD" "$(command -v gnuplot)" >spy/gnuplot
    chmod +x spy/gnuplot
    PATH=$PWD/spy:$PATH "$@"
}

test_a_network_is_drawn_with_its_own_values() {
    with_pendulum
    spying report grey.model -w weights.csv.gz test.csv.gz --pictures 0 -o page.html
    local rate drawn
    read -r rate drawn < <(awk '/x1y2 with boxes/ { inside = 1 } inside && /^e$/ { getline; print; exit }' commands)
    expect_that "$drawn" '<' -1
    expect_near "$drawn" "$(printf 'rate\n%s\n' "$rate" |
        evaluate grey.model -w weights.csv.gz --with friction | cells friction)" 1e-9
}

test_a_network_is_drawn_over_each_runs_own_parameter() {
    printf '%s\n' 'state x' "x' = 0" 'param load = 0 per run' 'net f(load in [-9, 9]) hidden 1' \
        'output y = load noise 0.01' 'output z = f(load) noise 0.01' >m.model
    printf '%s\n' run,t,y,z a,{0..3},-5,-1 b,{0..3},7,1 >log.csv
    train -q m.model log.csv >weights
    spying report m.model -w weights log.csv --pictures 0 -o page.html
    # The histogram of where the data lay.
    awk '/x1y2 with boxes/ { inside = 1; next } inside && /^e$/ { exit } inside && $2 > 0 { print $1 }' commands >bins
    expect_near "$(head -1 bins)" -5 0.5
    expect_near "$(tail -1 bins)" 7 0.5
}

test_users_text_stays_text() {
    decay
    # shellcheck disable=SC2016
    local name='<script>`touch ran`$(touch ran)'"'"'"&amp;'
    echo "# </pre>$name" >>decay.model
    measured 0.1 0.2 | sed 's/^2,/<img src=x>,/' >"$name.csv"
    report decay.model -w weights.csv "$name.csv" --title "$name" -o page.html
    expect_equal "$(query page.html 'count(//script | //img[@src="x"])')" 0
    expect_equal "$(query page.html 'string(//h1)')" "$name"
    expect_equal "$(query page.html 'string(//details//tr[2]/td[1])')" '<img src=x>'
    mv page.html first.html
    bash -c "$(query first.html 'string(//pre[starts-with(., "report")])')"
    cmp page.html first.html
    [[ ! -e ran ]] || fail "a name was run"
}

test_bad_input_leaves_no_page() {
    decay
    printf 't,y\n0,1\n1,2\n' >other.csv
    measured 0.1 >train.csv
    expect_error 2 'other.csv' report decay.model -w weights.csv train.csv --test other.csv -o page.html
    expect_error 2 'missing.csv' report decay.model -w weights.csv missing.csv -o page.html
    [[ ! -e page.html ]] || fail "a page was left"
}

test_logs_are_read_as_train_reads_them() {
    decay
    echo fit.seed,3,, >>weights.csv
    measured 0.1 | sed '1s/x/level [m]/' >train.csv
    measured 0.3 | awk 'NR == 1 || NR % 2' >odd.csv
    measured 0.3 | awk 'NR == 1 || NR % 2 == 0' >even.csv
    local job=(report decay.model -w weights.csv train.csv --test odd.csv --test even.csv --merge -o page.html)
    "${job[@]}" --column 'x=level [m]'
    expect_equal "$(score_of page.html 2 2)" 100
    expect_near "$(score_of page.html 2 3)" 0.2985 0.001
    bash -c "$(query page.html 'string(//pre[starts-with(., "train")])')"
    expect_near "$(cells value k <retrained.csv.gz)" 2 0.05
    expect_error 2 'u=volts: the model has no u' "${job[@]}" --column u=volts
    expect_error 2 'x=levle: no file has' report decay.model odd.csv --test even.csv --column x=levle
}

run_tests "$@"
