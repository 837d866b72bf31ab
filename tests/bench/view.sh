#!/bin/bash
source "$(dirname "$0")/frame.bash"

cp "$GREYPIPE"/examples/pendulum/*.{model,inc} .
record() {
    excite plant.model --dt 0.05 --amplitude 0.5 "$@" | simulate plant.model | sample plant.model --noise
}
record --runs 8 --duration 10 >small.csv.gz
record --runs 1 --duration 50000 >long.csv.gz
train grey.model small.csv.gz --quiet >weights.csv.gz

time_ours 'plot long.csv.gz -o long.png'
row 'plot, a million rows'
time_ours 'report grey.model -w weights.csv.gz small.csv.gz -o page.html'
row 'report, 1,608 rows'
time_ours 'report grey.model -w weights.csv.gz long.csv.gz -o page.html'
row 'report, a million rows'
