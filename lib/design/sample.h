// What is taken from a trajectory: the record that instruments would make, or its points.
// Both stream in bounded memory.
#ifndef GP_DESIGN_SAMPLE_H
#define GP_DESIGN_SAMPLE_H

#include "design/coordinates.h"
#include "stream/reader.h"
#include "stream/writer.h"

typedef struct {
    size_t every; // at least 1
    bool noise;
    uint64_t seed;
} gp_instruments;

// Writes the inputs, the outputs in every Nth row, and the other states in each run's first row.
// A row in between stays, without outputs, if an input's course needs it.
gp_status gp_sample_record(gp_writer *writer, const gp_source *source, const gp_model *model,
                           const gp_instruments *instruments, gp_error *error);

// Writes every Nth row of each run, from its first, scaled to the unit box.
gp_status gp_sample_points(gp_writer *writer, const gp_source *source, const gp_model *model,
                           const gp_coordinates *coordinates, size_t every, gp_error *error);

#endif
