#!/bin/bash
# The dense kernels on one core, with the widest instruction set and with AVX2.
source "$(dirname "$0")/frame.bash"

for isa in '' avx2; do
    peak=
    GREYPIPE_ISA=$isa "$BUILD/tests/bench/kernels" >rates
    while IFS=$'\t' read -r name seconds rate; do
        peak=${peak:-$rate}
        row "$name${isa:+, AVX2}" \
            "$rate GFlop/s, $(awk "BEGIN { printf \"%.0f\", 100 * $rate / $peak }")% of the peak"
    done <rates
done
