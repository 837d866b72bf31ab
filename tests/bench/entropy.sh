#!/bin/bash
source "$(dirname "$0")/frame.bash"

# points SHAPE N D: seeded points, in points.csv.
points() {
    awk -v shape="$1" -v n="$2" -v d="$3" 'BEGIN {
        srand(1)
        for (i = 0; i < 1000 * d; i++) centre[i] = rand()
        for (j = 0; j < d; j++) printf "z%d%s", j, j + 1 < d ? "," : "\n"
        for (i = 0; i < n; i++) {
            c = int(rand() * (shape == "clustered" ? 20 : 1000)) * d
            for (j = 0; j < d; j++) {
                if (shape == "uniform") z = rand()
                else if (shape == "clustered") z = centre[c + j] + 1e-4 * (rand() + rand())
                else if (shape == "repeated") z = centre[c + j]
                else z = 0.5 + 0.5 * sin(0.01 * i * sqrt(j + 2))
                printf "%.15g%s", z, j + 1 < d ? "," : "\n"
            }
        }
    }' >points.csv
}

peer_figure() {
    awk -v name="$1" '$1 == name { print $2 }' peer.out
}

# compare SHAPE N D [K]
compare() {
    local result
    points "$@"
    time_ours "entropy points.csv -k ${4:-1} --plain"
    result="entropy $(tail -1 ours.out | cut -d, -f4)"
    # The peer has no rule for equal points.
    [[ $1 == repeated ]] || time_peer entropy_kdtree.py points.csv "${4:-1}"
    if [[ -n $peer_seconds ]]; then
        peer_seconds=$(peer_figure seconds)
        result+="; peer $(peer_figure entropy), $(peer_figure search) s of it searching"
    fi
    row "entropy, $1 $2 x $3${4:+, k = $4}" "$result"
}

compare uniform 1000000 3
compare uniform 200000 8
compare uniform 50000 17
time_ours 'entropy points.csv --gap --plain'
row 'entropy --gap, uniform 50000 x 17' "gap $(tail -1 ours.out | cut -d, -f5)"
compare uniform 200000 3 20
compare clustered 200000 8
compare trajectory 200000 8
compare repeated 200000 8
