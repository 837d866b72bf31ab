// A graph flattened into routines of instructions, each of which works on a vector of lanes.
#ifndef GP_ODE_TAPE_H
#define GP_ODE_TAPE_H

#include "model/weights.h"

// A vector's place in a frame. All routines of a tape share the frame, and a node has one slot.
typedef uint32_t gp_slot;

// Instructions that have no gp_op of their own.
enum {
    GP_DO_MULTIPLY_ADD = GP_OP_NET_SLOPE + 1, // a * b + c
    GP_DO_MULTIPLY_SUBTRACT,                  // a * b - c
    GP_DO_SUBTRACT_PRODUCT,                   // c - a * b
    GP_DO_SIN_COS,                            // of a; the cosine goes to slot b
    GP_DO_LOCATE,                             // places a on an axis
};

// In a table's, an axis's or a network's instruction, `c` numbers the site. In a table's slope,
// `a` is the axis.
typedef struct {
    uint32_t code;
    gp_slot out, a, b, c;
} gp_instruction;

typedef struct {
    gp_instruction *instructions;
    size_t count;
    gp_slot *results;
    bool reads_inputs;
    bool has_edges; // it takes a root or a power, which states may drive to 0
} gp_routine;

// The slots of an axis's site. They remember each lane's cell, which seldom changes.
enum {
    GP_CELL_INDEX,
    GP_CELL_LOW,
    GP_CELL_HIGH,
    GP_CELL_INVERSE_WIDTH,
    GP_CELL_FRACTION,
    GP_CELL_FRACTION_SLOPE, // 0 beyond the edges
    GP_CELL_SLOTS,
};

// One place where something is called, with the slots that the call works in.
//   axis:    the slots above
//   table:   the cell whose corners are at hand, then the corners
//   network: `units` activations (scaled arguments, hidden layers, output), then the output's
//            derivative by each argument and by each later unit's sum
typedef struct {
    uint32_t code; // GP_DO_LOCATE, GP_OP_TABLE or GP_OP_NET
    size_t index, axis;
    gp_slot *arguments; // a table's are the first slots of its axes' sites
    size_t count, units;
    gp_slot first;
    const gp_routine *computed_in, *derived_in;
} gp_site;

typedef struct {
    gp_slot slot;
    double value;
} gp_slot_value;

// A channel is an input or a delayed input.
typedef struct {
    gp_arena *arena;
    const gp_model *model;
    size_t slot_count;
    gp_slot time, states, channels, delay_slopes, params; // where each kind of leaf begins
    gp_slot_value *constants;
    size_t constant_count;
    gp_site *sites;
    size_t site_count;
    gp_routine setup; // all that depends on parameters alone
    gp_slot *slots;   // by node; 0 until it has one
} gp_tape;

// A delay node numbered from the model's `delay_count` on stands for that delayed input's slope
// in time. If memory runs out, the arena says so.
void gp_tape_init(gp_tape *tape, gp_arena *arena, const gp_model *model);

// Adds a routine, which must stay at its address, that computes the roots.
void gp_tape_compile(gp_routine *routine, gp_tape *tape, const gp_graph *graph, const gp_ref *roots,
                     size_t count);

// The site of a network call that some routine computes.
const gp_site *gp_tape_net_site(const gp_tape *tape, const gp_node *call);

#endif
