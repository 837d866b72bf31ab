#!/bin/bash
# Installs in each way, removes the checkout, and runs the main job from what is left.
source "$(dirname "$0")/../harness.bash"
export -n BUILD

# The checkout's files with the objects already built, to save compiling them again.
copy_checkout() {
    needs_plain_build
    mkdir -p checkout/build
    tar -c --exclude=out -C "$ROOT" Makefile README.md tools lib pipelines tests man \
        .ci .clang-format .clang-tidy .shellcheckrc | tar -x -C checkout
    lend_objects checkout
}

lend_objects() {
    mkdir -p "$1/build"
    cp -r "$BUILD"/{lib,tools,libgreypipe.a,bin} "$1/build"
}

# main_job PREFIX [PROGRAM-PREFIX]: with nothing of the checkout in reach.
main_job() {
    rm -rf checkout
    cp -r "$1/share/greypipe/examples/pendulum" job
    local alone=(env -i -C job HOME="$PWD" PATH="$1/bin:/usr/bin:/bin" ${GREYPIPE:+GREYPIPE="$GREYPIPE"})
    "${alone[@]}" make -s score
    expect_that "$(cells rmse angle <job/out/score.csv)" '<' 0.02
    "${alone[@]}" "$1/share/greypipe/train-seeds" grey.model out/record.csv.gz --seeds 2 -o best.csv.gz -- --until 0.1
    expect_match '^stiffness,' job/best.csv.gz
    expect_match greypipe <("${alone[@]}" "${2-}train" --version)
}

test_from_the_tarball_with_renamed_tools() {
    copy_checkout
    make -s -C checkout dist
    tar -xf checkout/build/greypipe-*.tar.gz
    rm -rf checkout && mv greypipe-* checkout
    lend_objects checkout
    make -s -C checkout install PREFIX="$PWD/usr" PROGRAM_PREFIX=gp-
    expect_equal "$(cd usr/bin && echo *)" "$(tool_names | sed 's/^/gp-/' | xargs)"
    [[ -f usr/share/man/man1/gp-train.1 && -f usr/share/man/man7/greypipe.7 ]]
    GREYPIPE='' main_job "$PWD/usr" gp-
}

test_from_the_debian_package() {
    needs_command dpkg-deb
    copy_checkout
    make -s -C checkout deb
    expect_match '^Depends: .*libcsv3' <(dpkg-deb --field checkout/build/greypipe_*.deb)
    dpkg-deb --extract checkout/build/greypipe_*.deb root
    GREYPIPE=$PWD/root/usr/share/greypipe main_job "$PWD/root/usr"
}

test_from_a_clone() {
    needs_command git
    needs_plain_build
    [[ -e $ROOT/.git ]] || skip "this is no git checkout"
    git clone --quiet "file://$ROOT" checkout
    git -C "$ROOT" diff --quiet HEAD -- lib tools || skip "the build differs from the last commit"
    lend_objects checkout
    make -s -C checkout install PREFIX="$PWD/usr"
    GREYPIPE='' main_job "$PWD/usr"
}

test_uninstall_removes_all_and_only_what_was_installed() {
    copy_checkout
    mkdir -p "staging area/opt/bin" && touch "staging area/opt/bin/train"
    local where=(DESTDIR="$PWD/staging area" PREFIX=/opt PROGRAM_PREFIX=gp-)
    (umask 077 && make -s -C checkout install "${where[@]}")
    expect_equal "$(find "staging area/opt" -mindepth 2 ! -perm -o=r)" ""
    expect_equal "$(grep -rlI "staging area" "staging area" || true)" ""
    make -s -C checkout uninstall "${where[@]}"
    expect_equal "$(find "staging area" ! -type d)" "staging area/opt/bin/train"
}

test_a_program_links_the_library() {
    needs_command pkg-config
    copy_checkout
    make -s -C checkout install PREFIX="$PWD/usr"
    rm -rf checkout
    export PKG_CONFIG_PATH=$PWD/usr/lib/pkgconfig
    local header flags
    read -ra flags < <(pkg-config --cflags greypipe)
    for header in usr/include/greypipe/*/*.h; do
        cc -fsyntax-only "${flags[@]}" -x c "$header"
    done
    cp -r "$(pkg-config --variable=pipelines greypipe)/examples/library" .
    make -s -C library CFLAGS='-Wall -Werror'
    printf '%s\n' 'input u' 'state x = 1' "x' = u - x" 'output x' >lag.model
    printf '%s\n' t,u 0,3 1,3 >plan.csv
    library/last-row lag.model plan.csv >said
    expect_near "$(sed 's/.*x = //' said)" "$(awk 'BEGIN { printf "%.12f", 3 - 2 * exp(-1) }')" 1e-5
}

test_completion_offers_options_and_choices() {
    cp "$ROOT/tools/common/completion.bash" optimize
    source ./optimize
    expect_match '_greypipe optimize$' <(complete -p optimize)
    _greypipe optimize --me optimize
    expect_equal "${COMPREPLY[*]}" "--method --merge"
    _greypipe optimize '' --method
    expect_equal "${COMPREPLY[*]}" "gradient cma"
    _greypipe optimize my optimize
    expect_equal "${#COMPREPLY[@]}" 0
}

run_tests "$@"
