#!/bin/bash
# The shell pipelines: their results, their failures, and their jobs on another machine.
source "$(dirname "$0")/../harness.bash"

readonly PLAN=(--runs 4 --duration 4 --dt 0.1 --hold 0.5)

# A small problem whose model reaches its files through .. and by a full path.
lag() {
    needs_command parallel
    mkdir -p 'my models' common
    printf '%s\n' x,loss -2,-3 2,3 >common/loss.csv
    printf '%s\n' 'input u in [-1, 1]' 'state x in [-2, 2]' "x' = u - loss" 'output x noise 0.01' \
        "table f from \"$PWD/common/loss.csv\"" >common/lag.inc
    printf '%s\n' 'include "../common/lag.inc"' 'let loss = f(x) + x^3' >'my models/plant.model'
    printf '%s\n' 'include "../common/lag.inc"' 'net g(x # the (only) state' ') hidden 2' \
        'let loss = f(x) + g(x)' >'my models/grey.model'
    plant='my models/plant.model' grey='my models/grey.model'
    excite "$plant" "${PLAN[@]}" | simulate "$plant" | sample "$plant" --noise >record.csv.gz
    excite "$plant" "${PLAN[@]}" --seed 2 | simulate "$plant" | sample "$plant" --noise >other.csv.gz
    mkdir tmp
    export TMPDIR=$PWD/tmp PARALLEL_HOME=$PWD/tmp/../common
}

plan_entropy() {
    simulate "$plant" "$1" | sample "$plant" --points --every 5 | entropy | cells entropy
}

# sabotage TOOL PATTERN: from now on, a call of the tool whose arguments match is killed after it
# has written half of its result.
sabotage() {
    rm -rf broken && mkdir broken && ln -s "$BUILD"/bin/* broken && rm "broken/$1"
    cat >"broken/$1" <<EOF
#!/bin/bash
[[ " \$* " == *$2* && \$* != *--list-files* ]] || exec "$BUILD/bin/$1" "\$@"
touch "$PWD/broken/struck"
[[ " \$* " != *" -o "* ]] || kill -KILL \$\$
"$BUILD/bin/$1" "\$@" >"$PWD/broken/out\$\$"
head -c \$((\$(wc -c <"$PWD/broken/out\$\$") / 2)) "$PWD/broken/out\$\$"
kill -KILL \$\$
EOF
    chmod +x "broken/$1"
    export GREYPIPE_BIN=$PWD/broken
}

test_design_is_excite_and_optimize() {
    lag
    "$GREYPIPE/design" "$plant" "${PLAN[@]}" --seed 3 -o plan.csv.gz 2>said
    excite "$plant" "${PLAN[@]}" --seed 3 | optimize "$plant" --hold 0.5 --seed 3 | cmp - plan.csv.gz
    expect_near "$(sed -n 's/.*designed: *entropy \(.*\),.*/\1/p' said)" "$(plan_entropy plan.csv.gz)" 1e-3
    expect_equal "$(ls tmp)" ""
}

test_stages_are_chained_trainings() {
    lag
    "$GREYPIPE/stages" "$grey" --until 0.5,1 <record.csv.gz >weights.csv.gz
    train "$grey" record.csv.gz --until 0.5 | train "$grey" record.csv.gz -w - | cmp - weights.csv.gz
    "$GREYPIPE/stages" "$grey" record.csv.gz --until 0.5,1 --keep kept | cmp - weights.csv.gz
    expect_near "$(cells value fit.tau <kept/weights-0.5.csv.gz)" 0.5 1e-12
}

test_design_seeds_writes_the_best_plan() {
    lag
    local seed best
    for seed in 1 2 3; do
        excite "$plant" "${PLAN[@]}" --seed $seed | optimize "$plant" --hold 0.5 --seed $seed >plan$seed
        echo "$(plan_entropy plan$seed) plan$seed"
    done | sort -gr >ranking
    read -r _ best <ranking
    "$GREYPIPE/design-seeds" "$plant" "${PLAN[@]}" --seeds 3 | cmp - "$best"
}

test_train_seeds_writes_the_best_weights() {
    lag
    local seed best
    for seed in 1 2 3; do
        train "$grey" record.csv.gz --seed $seed --iterations 3 >weights$seed
        echo "$(cells value fit.cost <weights$seed) $seed"
    done | sort -g >ranking
    read -r _ best <ranking
    "$GREYPIPE/train-seeds" "$grey" record.csv.gz --seeds 3 -- --iterations 3 >picked
    expect_equal "$(cells value fit.seed <picked)" "$best"
    expect_near "$(cells value net.g.w.1.1.1 <picked)" "$(cells value net.g.w.1.1.1 <"weights$best")" 1e-12
    expect_equal "$(ls tmp)" ""
}

# by_hand MODEL TRAINING HELD-OUT
by_hand() {
    train "$1" "$2" | simulate "$1" "$3" -w - --fit-start all | score "$3" | cells rmse x
}

test_net_sizes_scores_each_size() {
    lag
    sed 's/hidden 2/hidden 3 2 scale 2/' "$grey" >'my models/wide.model'
    sed -i 's/hidden 2/hidden 2 units scale 2\nconst units = 4/' "$grey"
    "$GREYPIPE/net-sizes" "$grey" record.csv.gz --held-out other.csv.gz --sizes 1,3x2 -o table.csv
    expect_near "$(grep '^3x2,ok,x,' table.csv | cut -d, -f5)" \
        "$(by_hand 'my models/wide.model' record.csv.gz other.csv.gz)" 1e-9
    expect_match '^1,ok,x,164,' table.csv
    expect_error 2 'no network named h' "$GREYPIPE/net-sizes" "$grey" record.csv.gz --held-out other.csv.gz --net h
}

test_cross_validation_leaves_runs_out() {
    lag
    gzip -dc record.csv.gz | awk -F, 'NR > 1 && $1 != label { label = $1; run++ }
        NR == 1 || run % 2 == 1 { print >"odd.csv" } NR == 1 || run % 2 == 0 { print >"even.csv" }'
    gzip -dc record.csv.gz | sed -E '2,$s/^[^,]*/"day 1, ""flight"" &"/' |
        "$GREYPIPE/cross-validate" "$grey" --folds 2 -p >table.csv
    local first second
    first=$(by_hand "$grey" even.csv odd.csv) second=$(by_hand "$grey" odd.csv even.csv)
    expect_near "$(grep '^1,ok,x,82,' table.csv | cut -d, -f5)" "$first" 1e-9
    expect_near "$(grep '^all,ok,x,164,' table.csv | cut -d, -f5)" \
        "$(awk "BEGIN { printf \"%.12f\", sqrt(($first^2 + $second^2) / 2) }")" 1e-9
    expect_error 2 'only 4 runs' "$GREYPIPE/cross-validate" "$grey" record.csv.gz --folds 5
}

test_one_failed_job_is_reported_and_the_rest_kept() {
    lag
    sabotage train '" --seed 2 "'
    expect_status 1 "$GREYPIPE/train-seeds" "$grey" record.csv.gz --seeds 3 --quiet
    expect_match 'seed 2 failed' stderr
    expect_match '1 of 3 jobs failed' stderr
    expect_match '^fit.seed,[13]' stdout

    expect_status 1 "$GREYPIPE/net-sizes" "$grey" record.csv.gz --held-out other.csv.gz --sizes 2,0
    expect_match '^2,ok,x,' stdout
    expect_match '^0,failed,' stdout
    expect_match 'grey.model:3' stderr
}

test_an_interrupted_fan_out_stops_its_jobs() {
    lag
    sabotage train ''
    sed -i "s|^touch .*|echo \$\$ >$PWD/job; exec sleep 100|" broken/train
    "$GREYPIPE/train-seeds" "$grey" record.csv.gz --seeds 1 >result &
    wait_until test -s job
    kill $!
    if wait $! || gzip -t result; then fail "it looks finished"; fi
    ended() { [[ $(ps -o state= -p "$(<job)") != [RS] ]]; }
    wait_until ended
    expect_equal "$(find tmp -mindepth 1)" ""
}

test_bad_usage_finishes_no_stream() {
    lag
    expect_error 2 'unrecognized option' "$GREYPIPE/train-seeds" "$grey" record.csv.gz --bogus
    expect_error 2 'cannot read nothing' "$GREYPIPE/stages" "$grey" nothing
    expect_error 2 'share a --checkpoint' "$GREYPIPE/stages" "$grey" record.csv.gz -- --checkpoint c
    expect_error 2 'not a whole number' "$GREYPIPE/train-seeds" "$grey" record.csv.gz --seeds 1.5
    expect_error 2 'unknown option --bogus' "$GREYPIPE/train-seeds" "$grey" record.csv.gz --seeds 2 -- --bogus
    cat record.csv.gz stdout >joined
    expect_status 2 sample "$grey" joined
}

# each_stage_killed 'TOOL...' PIPELINE ARGUMENT...
each_stage_killed() {
    local tool
    for tool in $1; do
        sabotage "$tool" ''
        if "$GREYPIPE/$2" -o result "${@:3}"; then fail "$2 succeeded without $tool"; fi
        [[ -e broken/struck ]] || fail "$2 never ran $tool"
        [[ ! -e result ]] || fail "$2 wrote a result without $tool"
    done
}

test_no_pipeline_outlives_a_killed_stage() {
    needs_plain_build
    lag
    simulate "$plant" other.csv.gz --with loss >truth.csv.gz
    each_stage_killed 'excite optimize simulate sample entropy' design "$plant" "${PLAN[@]}"
    each_stage_killed 'excite optimize' design-seeds "$plant" "${PLAN[@]}" --seeds 2
    each_stage_killed train train-seeds "$grey" record.csv.gz --seeds 2
    each_stage_killed 'sample train simulate score' cross-validate "$grey" record.csv.gz --folds 2
    each_stage_killed 'sample train simulate score' net-sizes "$grey" record.csv.gz \
        --held-out other.csv.gz --sizes 2
    each_stage_killed 'excite optimize simulate sample train score evaluate' rounds "$plant" "$grey" \
        --plant "$plant" "${PLAN[@]}" --margins 0.2 --test truth.csv.gz --with loss
    local tau
    for tau in 0.1 0.3 1; do
        sabotage train "' --until $tau '"
        if "$GREYPIPE/stages" "$grey" record.csv.gz >result; then fail "stages outlived stage $tau"; fi
        if gzip -t result; then fail "stages finished its stream without stage $tau"; fi
    done
}

test_make_outlives_no_killed_stage() {
    needs_plain_build
    lag
    cp "$plant" common/plant.model && cp "$grey" common/grey.model
    local tool rules=(make -s -f "$GREYPIPE/greypipe.mk" THEORY=common/plant.model
        PLANT=common/plant.model MODEL=common/grey.model EXCITE="${PLAN[*]}")
    "${rules[@]}" OUT=clean >expected
    for tool in excite optimize simulate sample train score; do
        rm -rf out
        (sabotage $tool '' && expect_status 2 "${rules[@]}")
        "${rules[@]}" | cmp - expected
    done
}

# An sshd of our own on loopback, whose sessions start in the folder `remote`.
start_sshd() {
    PATH=$PATH:/usr/sbin
    needs_command sshd ssh ssh-keygen rsync
    ((EUID != 0)) || mkdir -p /run/sshd
    mkdir remote
    ssh-keygen -q -t ed25519 -N '' -f host_key
    ssh-keygen -q -t ed25519 -N '' -f user_key
    # Where it may, a session hides our files, as another machine would lack them.
    local hide=''
    if unshare --mount true 2>/dev/null; then
        hide="unshare --mount sh -c 'mount -t tmpfs none $PWD/common && mount -t tmpfs none $PWD/tmp && exec \"\$@\"' hide"
    fi
    # Settings that choose the arithmetic's kernels must match, since results are compared.
    env | sed -nE 's/^(OPENBLAS_|GREYPIPE_ISA)/export &/p' >session
    cat >>session <<EOF
cd "$PWD/remote" && export HOME=\$PWD && echo >>../sessions
exec $hide bash -c "\$SSH_ORIGINAL_COMMAND"
EOF
    local port
    for port in $(shuf -i 20000-30000 -n 5); do
        "$(command -v sshd)" -f /dev/null -h "$PWD/host_key" -o "ListenAddress=127.0.0.1:$port" \
            -o "AuthorizedKeysFile=$PWD/user_key.pub" -o StrictModes=no -o PasswordAuthentication=no \
            -o KbdInteractiveAuthentication=no -o "ForceCommand=sh $PWD/session" -o PidFile=none -D -e 2>sshd.log &
        sshd=$!
        wait_until test -s sshd.log
        grep -q 'Server listening' sshd.log && break
    done
    trap 'kill $sshd' EXIT
    echo "[127.0.0.1]:$port $(<host_key.pub)" >known_hosts
    printf '%s\n' 'Host rig' 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/user_key" \
        'IdentitiesOnly yes' 'IdentityAgent none' "UserKnownHostsFile $PWD/known_hosts" 'BatchMode yes' >ssh_config
    export PARALLEL_SSH="ssh -F $PWD/ssh_config"
}

test_jobs_run_on_another_machine() {
    needs_plain_build
    lag
    start_sshd
    echo 2/rig >hosts
    same_remotely() {
        : >sessions
        "$GREYPIPE/$1" "${@:4}" -o here
        "$GREYPIPE/$1" "$2" "$3" "${@:4}" -o there
        cmp here there
        expect_that "$(wc -l <sessions)" '>=' 2
    }
    same_remotely train-seeds --sshlogin 2/rig "$grey" record.csv.gz --seeds 2
    cp here common/weights.csv.gz
    same_remotely design-seeds -S 1/rig,1/: "$grey" "${PLAN[@]}" --seeds 2 -w "$PWD/common/weights.csv.gz"
    same_remotely cross-validate --sshloginfile hosts "$grey" record.csv.gz --folds 2
    same_remotely net-sizes -S 2/rig "$grey" record.csv.gz --held-out other.csv.gz --sizes 1,2
    expect_equal "$(find remote -name '*greypipe*')" ""
}

run_tests "$@"
