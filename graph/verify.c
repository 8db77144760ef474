/* The verifier's checks of whole sections: temporaries, dependencies and buffers. They work by
 * other methods than the passes do, so that the two are unlikely to share a mistake. */
#include "graph/verify.h"

#include "graph/access.h"

bool verify_that(const verifier_t *verifier, bool holds, const char *invariant)
{
    return holds ||
           fail_at(verifier->at,
                   "a fault in Sundog: after the pass '%s', the IR breaks the invariant that %s",
                   verifier->pass, invariant);
}

/* A kernel may load what it stores itself, perhaps by way of the swaps after it, to keep the points
 * that a mask leaves out. A fusion group has no extents yet. */
static bool verify_nodes(verifier_t *verifier, const node_list_t *nodes)
{
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        arena_free(&verifier->scratch);
        if (!verify_nodes(verifier, &node->prelude) || !verify_node(verifier, node))
            return false;
        FOR_EACH (field, node->accesses.writes)
            verifier->written[*field] = true;
        for (node_t **next = item + 1;
             node->kind == NODE_KERNEL && next < nodes->items + nodes->count &&
             (*next)->kind == NODE_SWAP;
             next++)
            FOR_EACH (field, (*next)->accesses.writes)
                if (in_range(*field, verifier->graph->fields.count))
                    verifier->written[*field] = true;
        FOR_EACH (extent, node->extents)
            REQUIRE(verifier->written[extent->field], "a temporary is written before it is read");
        if (!verify_nodes(verifier, &node->body) || !verify_nodes(verifier, &node->otherwise))
            return false;
    }
    return true;
}

/* ---- Dependencies ---- */

/* Whether the later of the two nodes waits for the earlier. `writer` may be NULL. */
static bool are_ordered(const node_t *node, const node_t *writer)
{
    if (!writer || writer->section != node->section)
        return true;
    return list_find(&node->after, writer->number) >= 0 ||
           list_find(&writer->after, node->number) >= 0;
}

/* Going forwards, and then backwards, each use must be ordered with the nearest other write. That
 * covers read after write, write after write, and write after read. */
static bool verify_conflicts(verifier_t *verifier, bool backwards)
{
    const graph_t *graph = verifier->graph;
    const node_t **of_field = ARENA_NEW(&verifier->scratch, const node_t *, graph->fields.count);
    const node_t **of_scalar = ARENA_NEW(&verifier->scratch, const node_t *, graph->scalars.count);
    for (int n = 0; n < graph->nodes.count; n++) {
        const node_t *node = graph->nodes.items[backwards ? graph->nodes.count - 1 - n : n];
        bool ordered = true;
        FOR_EACH (scalar, node->accesses.scalars)
            ordered &= are_ordered(node, of_scalar[*scalar]);
        FOR_EACH (field, node->accesses.reads)
            ordered &= are_ordered(node, of_field[*field]);
        FOR_EACH (field, node->accesses.writes) {
            ordered &= are_ordered(node, of_field[*field]);
            of_field[*field] = node;
        }
        FOR_EACH (scalar, node->accesses.assigned) {
            ordered &= are_ordered(node, of_scalar[*scalar]);
            of_scalar[*scalar] = node;
        }
        verifier->at = node->statement->at;
        REQUIRE(ordered, "the dependencies cover every conflict");
    }
    return true;
}

static bool verify_dependencies(verifier_t *verifier)
{
    const node_list_t *nodes = &verifier->graph->nodes;
    for (int n = 0; n < nodes->count; n++) {
        const node_t *node = nodes->items[n];
        verifier->at = node->statement->at;
        REQUIRE(node->number == n, "a node's number is its place");
        FOR_EACH (earlier, node->after)
            REQUIRE(in_range(*earlier, n) && nodes->items[*earlier]->section == node->section,
                    "a dependency points backwards, within its section");
    }
    return verify_conflicts(verifier, false) && verify_conflicts(verifier, true);
}

/* ---- Buffers ---- */

/* The state of a make-believe run, which follows what each buffer holds. */
typedef struct contents {
    int *field_in;        /* for each buffer */
    const node_t **user;  /* for each buffer, the latest */
    const node_t **first; /* for each field, the first node that uses it */
} contents_t;

static bool verify_uses(const verifier_t *verifier, contents_t *contents, const node_t *node,
                        const int_list_t *fields)
{
    const graph_t *graph = verifier->graph;
    FOR_EACH (number, *fields) {
        int buffer = graph->buffer_of[*number];
        REQUIRE(in_range(buffer, graph->buffers.count), "a field in memory has a buffer");
        const field_t *field = &graph->fields.items[*number],
                      *model = &graph->fields.items[graph->buffers.items[buffer]];
        REQUIRE(field->axes == model->axes && field->type == model->type,
                "a buffer has the axes and type of its fields");
        REQUIRE(field == model || (field->temporary && model->temporary),
                "only temporaries share a buffer");
        if (!contents->first[*number])
            contents->first[*number] = node;
        REQUIRE(contents->field_in[buffer] == *number ||
                    (contents->first[*number] == node && contents->user[buffer] != node),
                "temporaries that share a buffer are never alive together");
        contents->field_in[buffer] = *number;
        contents->user[buffer] = node;
    }
    return true;
}

/* With `repeats`, a loop gets a second turn, in which the loops within it get only one. */
static bool verify_buffers(verifier_t *verifier, contents_t *contents, const node_list_t *nodes,
                           bool repeats)
{
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        verifier->at = node->statement->at;
        if (!verify_uses(verifier, contents, node, &node->accesses.reads) ||
            !verify_uses(verifier, contents, node, &node->accesses.writes))
            return false;
        for (int turn = 0; turn <= (repeats && node->kind != NODE_IF); turn++)
            if (!verify_buffers(verifier, contents, &node->prelude, repeats && !turn) ||
                !verify_buffers(verifier, contents, &node->body, repeats && !turn) ||
                !verify_buffers(verifier, contents, &node->otherwise, repeats))
                return false;
    }
    return true;
}

bool graph_verify(const graph_t *graph, const char *pass)
{
    arena_t arena = {0};
    verifier_t verifier = {graph, &graph->program->pool, .pass = pass};
    contents_t contents = {ARENA_NEW(&arena, int, graph->buffers.count),
                           ARENA_NEW(&arena, const node_t *, graph->buffers.count),
                           ARENA_NEW(&arena, const node_t *, graph->fields.count)};
    bool valid = true;
    for (int section = 0; valid && section < GRAPH_SECTION_COUNT; section++) {
        verifier.written = graph_lasting_fields(&arena, graph);
        valid = graph->fused[section] ? verify_nodes(&verifier, &graph->sections[section])
                                      : verify_statements(&verifier, &graph->statements[section]);
        if (valid && graph->buffer_of)
            valid = verify_buffers(&verifier, &contents, &graph->sections[section], true);
    }
    valid = valid && verify_dependencies(&verifier);
    arena_free(&verifier.scratch);
    arena_free(&arena);
    return valid;
}
