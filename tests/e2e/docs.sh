#!/bin/bash
# Runs every command that the README and the man pages print, and checks the pages themselves.
#
# In a man page, a command is a line between .EX and .EE that starts with "$ ", with its
# continuation lines and here-documents. A page's commands run in order in one shell, in a copy of
# the pendulum example. In the README, each block marked sh runs, from the top of a checkout.
# A comment before a block may say "needs: COMMAND" (or a Python module) or "not run: REASON".
source "$(dirname "$0")/../harness.bash"

commands_of() {
    perl -ne '
        $condition = "false" if /^(\.\\"|<!--) not run: \w/;
        $condition = "installed $2" if /^(\.\\"|<!--) needs: ([\w .-]*\w)/;
        if (/^\.EX/ || /^```sh$/) {
            print "if ", $condition || "true", "; then :\n";
            ($inside, $verbatim, $condition) = (1, /^`/ ? 1 : 0, "");
        } elsif ($inside && (/^\.EE/ || /^```$/)) {
            print "fi\n";
            $inside = 0;
        } elsif ($inside && $verbatim) {
            print;
        } elsif ($inside) {
            my %plain = ("-" => "-", e => "\\", "\\" => "\\", "&" => "", "(aq" => "\x27",
                "(dq" => "\"", "(ti" => "~", "(ha" => "^", "(ga" => "`", "(rs" => "\\");
            s/\\f[BIRP]//g;
            s/\\(\(..|.)/$plain{$1} \/\/ $&/ge;
            next unless $goes_on || $until || s/^\$ //;
            print;
            $until = "" if $_ eq "$until\n";
            $until ||= $1 if /<<\x27?(\w+)/;
            $goes_on = /(\\|\||&&)$/;
        }' "$1"
}

installed() {
    local name
    for name; do
        command -v "$name" >/dev/null || python3 -c "import $name" 2>/dev/null ||
            { echo "$name" >>"$MISSING" && return 1; }
    done
}
export -f installed

run_commands_of() {
    local script=$PWD/.commands
    commands_of "$1" >"$script"
    export MISSING=$PWD/.missing
    # Debian's Python, which sees Debian's modules, comes before any other.
    PATH=$BUILD/bin:/usr/bin:$PATH bash -e -o pipefail -x "$script" || exit
    [[ ! -e $MISSING ]] || skip "ran all but what needs $(sort -u "$MISSING" | xargs)"
}

copy_pipelines() {
    tar -c --exclude=out -C "$ROOT" pipelines | tar -x
    GREYPIPE=$PWD/pipelines
}

check_page() {
    needs_plain_build
    if command -v man >/dev/null; then
        LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings -l "$1" >/dev/null 2>warnings
        [[ ! -s warnings ]] || fail "$(<warnings)"
    fi
    copy_pipelines
    mkdir work && cd work || return
    with_pendulum
    run_commands_of "$1"
}

for page in "$ROOT"/man/*.[1-8]; do
    eval "test_${page##*/}() { check_page ${page@Q}; }"
done

test_readme() {
    needs_plain_build
    copy_pipelines
    mkdir build
    ln -s "$BUILD/bin" build/bin
    run_commands_of "$ROOT/README.md"
}

test_a_wrong_command_is_noticed() {
    printf '%s\n' .EX '$ echo \(aqa b\(aq | \e' '  cat \- >said' 'a b' '$ false | true' .EE >page
    if (run_commands_of page); then fail "the page passed"; fi
    expect_equal "$(<said)" "a b"
}

test_every_page_referred_to_exists() {
    local name
    for name in $(grep -oE '\(man/[^)]+' "$ROOT/README.md" | cut -d/ -f2) \
        $(sed -nE 's/\\-/-/g; s/^\.BR (greypipe[-a-z]*) \(([0-9])\).*/\1.\2/p' "$ROOT"/man/*.[1-8]); do
        [[ -f $ROOT/man/$name ]] || fail "there is no man/$name"
    done
}

test_every_option_is_documented() {
    local tool name
    for tool in $(tool_names); do
        sed 's/\\-/-/g' "$ROOT/man/$tool.1" "$ROOT/man/greypipe.7" >pages
        for name in $("$tool" --help | sed -nE 's/^  (-., )?(--[-a-z0-9]+).*/\2/p'); do
            grep -qE -- "$name([^-a-z]|$)" pages || fail "$tool $name is in neither $tool(1) nor greypipe(7)"
        done
    done
}

run_tests "$@"
