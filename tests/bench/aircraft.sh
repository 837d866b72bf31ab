#!/bin/bash
source "$(dirname "$0")/frame.bash"
needs_shared

for runs in 174 69; do
    REPEATS=1 time_ours "make -s -C '$GREYPIPE/examples/aircraft' OUT='$PWD/$runs' RUNS=$runs \
        TABLES='$SHARED/f16/tables' TEST='$SHARED/records/f16-angular-test.csv.gz'"
    row "aircraft, design to score, $((runs * 201)) rows" \
        "error over the book's:$(awk '/^C/ { printf " %s %s", $1, $4 }' ours.out)"
done
