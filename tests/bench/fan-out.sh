#!/bin/bash
# Jobs side by side against the same jobs one after the other.
source "$(dirname "$0")/frame.bash"

cp "$GREYPIPE"/examples/pendulum/{*.model,*.inc} .
excite plant.model --runs 64 --duration 20 --dt 0.02 --hold 0.2 --amplitude 0.6 | simulate plant.model --quiet |
    sample plant.model --noise >record.csv.gz

for jobs in 1 "$(nproc)"; do
    REPEATS=1 time_ours "${GREYPIPE@Q}/train-seeds grey.model record.csv.gz --seeds $((2 * $(nproc))) -j $jobs"
    row "train-seeds, $((2 * $(nproc))) seeds, 64,064 rows, -j $jobs"
done
