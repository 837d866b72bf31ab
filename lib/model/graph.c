// The graph's storage, and the hash table that makes equal nodes one.
#include "model/graph.h"

#include "model/hash.h"

enum { FIRST_BUCKETS = 256, ARGUMENT_BLOCK = 1024, MOST_NODES = 1 << 24 };

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t hash_of(const gp_node *node) {
    uint64_t hash = gp_hash_word(node->op | (uint64_t)node->index << 32, node->axis);
    hash = gp_hash_word(hash, bits_of(node->value));
    return gp_hash_bytes(hash, node->arguments, node->count * sizeof(gp_ref));
}

static bool equal(const gp_node *a, const gp_node *b) {
    return a->op == b->op && a->index == b->index && a->axis == b->axis && a->count == b->count &&
           bits_of(a->value) == bits_of(b->value) &&
           (a->count == 0 || memcmp(a->arguments, b->arguments, a->count * sizeof(gp_ref)) == 0);
}

// The bucket that holds the node's place plus one, or the empty one where that belongs.
static gp_ref *bucket_of(const gp_graph *graph, const gp_node *node) {
    for (uint64_t probe = hash_of(node);; probe++) {
        gp_ref *bucket = &graph->buckets[probe & (graph->bucket_count - 1)];
        if (*bucket == 0 || equal(&graph->nodes[*bucket - 1], node))
            return bucket;
    }
}

static bool make_room(gp_graph *graph, size_t arguments) {
    if (graph->count >= MOST_NODES)
        graph->arena->failed = true;
    if (graph->arena->failed)
        return false;
    if (graph->spare_count < arguments) {
        graph->spare_count = arguments + ARGUMENT_BLOCK;
        graph->spare = GP_NEW(graph->arena, gp_ref, graph->spare_count);
    }
    if (!GP_RESERVE(graph->arena, graph->nodes, graph->count + 1))
        return false;
    if (2 * graph->count < graph->bucket_count)
        return true;
    if (!GP_RESERVE(graph->arena, graph->buckets, 2 * graph->bucket_count))
        return false;
    graph->bucket_count *= 2;
    memset(graph->buckets, 0, graph->bucket_count * sizeof(gp_ref));
    for (size_t i = 0; i < graph->count; i++)
        *bucket_of(graph, &graph->nodes[i]) = (gp_ref)i + 1;
    return true;
}

gp_ref gp_graph_intern(gp_graph *graph, gp_node node) {
    if (!make_room(graph, node.count))
        return GP_ZERO;
    gp_ref *bucket = bucket_of(graph, &node);
    if (*bucket == 0) {
        if (node.count > 0) {
            node.arguments = memcpy(graph->spare, node.arguments, node.count * sizeof(gp_ref));
            graph->spare += node.count;
            graph->spare_count -= node.count;
        }
        graph->nodes[graph->count++] = node;
        *bucket = (gp_ref)graph->count;
    }
    return *bucket - 1;
}

gp_ref gp_graph_constant(gp_graph *graph, double value) {
    // Minus zero becomes GP_ZERO too.
    return gp_graph_intern(graph, (gp_node){.op = GP_OP_CONSTANT, .value = value == 0 ? 0 : value});
}

void gp_graph_init(gp_graph *graph, gp_arena *arena) {
    *graph = (gp_graph){.arena = arena,
                        .buckets = GP_NEW(arena, gp_ref, FIRST_BUCKETS),
                        .bucket_count = FIRST_BUCKETS};
    gp_graph_constant(graph, 0);
    gp_graph_constant(graph, 1);
}

void gp_graph_copy(gp_graph *copy, gp_arena *arena, const gp_graph *graph) {
    *copy = (gp_graph){
        .arena = arena,
        .nodes = gp_copy(arena, graph->nodes, graph->count, sizeof(gp_node)),
        .count = graph->count,
        .buckets = gp_copy(arena, graph->buckets, graph->bucket_count, sizeof(gp_ref)),
        .bucket_count = graph->bucket_count,
    };
    // Nothing is added once the arena has failed, so the original's nodes can stand in.
    if (!copy->nodes)
        copy->nodes = graph->nodes;
}

void gp_graph_mark(bool *used, const gp_graph *graph, const gp_ref *roots, size_t count) {
    gp_ref last = 0;
    for (size_t i = 0; i < count; i++) {
        used[roots[i]] = true;
        last = roots[i] > last ? roots[i] : last;
    }
    for (gp_ref i = last; i > 0; i--)
        for (uint32_t j = 0; used[i] && j < graph->nodes[i].count; j++)
            used[graph->nodes[i].arguments[j]] = true;
}
