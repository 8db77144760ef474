/* Exchanges carry exactly what is read, when it is stale, and both ends agree on them. */
#include <string.h>

#include "explain/traffic.h"
#include "graph/access.h"
#include "halo/grid/cartesian.h"
#include "halo/pack.h"
#include "tests/unit/random_subdomains.h"

/* ---- Volumes ---- */

typedef struct volume {
    int64_t messages, bytes, copied_bytes;
} volume_t;

/* A step on a grid with the fields a, b and c. */
typedef struct volume_case {
    const char *name, *declarations, *step;
    int ranks[2];
    volume_t per_step;
    int64_t bytes_once; /* that the first step sends on top */
    int blocks[2];
} volume_case_t;

/* Each rank has 32 x 8 points, so a column is 64 bytes and a row 256. */
#define TWO "grid 64, 8\n"
#define FOUR "grid 64, 16\n"
#define NINE "grid 96, 24\n"
#define PERIODIC "periodic i, j\n"

/* clang-format off */
static const volume_case_t VOLUMES[] = {
    {"pointwise", FOUR, "a = a + b", {2, 2}, .per_step = {0}},
    {"vertical", "grid 64, 16, 4\n", "on k[1:] { a = a[k-1] }", {2, 2}, .per_step = {0}},
    {"one side", TWO, "on i[:-1] { a = a[i+1] }", {2, 1}, .per_step = {1, 64, 0}},
    {"two sides", TWO, "on i[1:-1] { a = a[i+1] + a[i-1] }", {2, 1}, .per_step = {2, 128, 0}},
    {"depth 2", TWO, "on i[:-2] { a = a[i+2] }", {2, 1}, .per_step = {1, 128, 0}},
    {"a depth for each side", TWO, "on i[1:-3] { a = a[i+3] + a[i-1] }", {2, 1},
     .per_step = {2, 4 * 64, 0}},
    {"f32", TWO "field s: f32\n", "on i[:-1] { s = s[i+1] }", {2, 1}, .per_step = {1, 32, 0}},
    {"only the levels that are read", "grid 64, 8, 10\n", "on i[:-1], k[2:5] { a = a[i+1] }",
     {2, 1}, .per_step = {1, 3 * 64, 0}},
    {"a surface field has one level", "grid 64, 8, 10\nfield s[i, j]\n",
     "on i[:-1] { a = s[i+1] }; s = s + 1", {2, 1}, .per_step = {1, 64, 0}},

    {"no corners unless read", NINE PERIODIC, "a = a[i-1] + a[i+1] + a[j-1] + a[j+1]", {3, 3},
     .per_step = {9 * 4, 9 * 2 * (64 + 256), 0}},
    {"one corner", NINE PERIODIC, "a = a[i+1] + a[j+1] + a[i+1, j+1]", {3, 3},
     .per_step = {9 * 3, 9 * (64 + 256 + 8), 0}},
    {"corners through a let", NINE PERIODIC, "let s = a[i-1] + a + a[i+1]; a = s[j-1] + s + s[j+1]",
     {3, 3}, .per_step = {9 * 8, 9 * (2 * (64 + 256) + 4 * 8), 0}},

    {"a region within one rank", FOUR, "on i[2:9], j[2:5] { a = a[i+1] + a[j-1] }", {2, 2},
     .per_step = {0}},
    {"a region that misses two ranks", FOUR, "on i[:-1], j[1:4] { a = a[i+1] }", {2, 2},
     .per_step = {1, 3 * 8, 0}},
    {"a region that ends at a rank's edge", TWO, "on i[:31] { a = a[i+1] }", {2, 1},
     .per_step = {0}},
    {"a point where four ranks meet", FOUR, "on i[31], j[7] { a = a[i+1] + a[j+1] + a[i-1] }",
     {2, 2}, .per_step = {2, 2 * 8, 0}},
    {"a diagonal read where four ranks meet", FOUR, "on i[31], j[7] { a = a[i+1, j+1] }", {2, 2},
     .per_step = {1, 8, 0}},

    {"one message for several fields", TWO,
     "on i[:-1] { a = a[i+1] + b[i+1] + c[i+1] }; b = a; c = a", {2, 1}, .per_step = {1, 3 * 64, 0}},
    {"one message for several kernels", TWO, "on i[:-1] { a = a[i+1]; b = b[i+1] }", {2, 1},
     .per_step = {1, 2 * 64, 0}},
    {"a field that no step writes", TWO, "on i[:-1] { a = a[i+1] * b[i+1] }", {2, 1},
     .per_step = {1, 64, 0}, .bytes_once = 64},
    {"one that a branch reads", TWO, "if step_number > 3 { on i[:-1] { a = b[i+1] } }", {2, 1},
     .bytes_once = 64},
    {"one that is written after it is read", TWO, "on i[:-1] { a = b[i+1] }; b = b + 1", {2, 1},
     .per_step = {1, 64, 0}},
    {"a fresh halo is not sent again", TWO "scalar s\n",
     "on i[:-1] { s = sum(a[i+1]); a = a[i+1] * s }", {2, 1}, .per_step = {1, 64, 0}},
    {"an update in place spoils it", TWO "scalar s\n",
     "on i[:-1] { a = a[i+1]; repeat 2 { s = s + sum(a[i+1]) } }; a = a * s", {2, 1}, .per_step = {2, 128, 0}},
    {"each turn of a loop", TWO, "repeat 10 { on i[:-1] { a = a[i+1] * b[i+1] } }", {2, 1},
     .per_step = {10, 640, 0}, .bytes_once = 64},
    {"only the first turn", TWO, "repeat 10 { on i[:-1] { a = a * b[i+1] } }; b = a", {2, 1},
     .per_step = {1, 64, 0}},
    {"a halo follows a swap", TWO, "on i[:-1] { c = a[i+1] }; swap a, b", {2, 1}, .bytes_once = 64},

    {"its own neighbour", TWO PERIODIC, "a = a[i-1] + a[i+1] + a[j+1]", {1, 1},
     .per_step = {0, 0, 2 * 64 + 512}},
    {"the same neighbour twice", TWO PERIODIC, "a = a[i-1] + a[i+1]", {2, 1},
     .per_step = {2, 4 * 64, 0}},
    {"one neighbour at all four corners", FOUR PERIODIC,
     "let s = a[i-1] + a[i+1]; a = s[j-1] + s[j+1]", {2, 2},
     .per_step = {4 * 3, 4 * (2 * (64 + 256) + 4 * 8), 0}},
    {"a rule needs no message", TWO "boundary a: mirror\n", "a = a[i+1]", {2, 1},
     .per_step = {1, 64, 64}},
    {"blocks of one rank copy", TWO, "on i[:-1] { a = a[i+1] }", {2, 1}, .blocks = {4, 2},
     .per_step = {2, 64, 6 * 64}},
    {"a halo wider than a block", "grid 8, 1\n" PERIODIC, "a = a[i+1] + a[i+3] + a[i+5]", {4, 1},
     .per_step = {4 * 3, 4 * 5 * 8, 0}},
    {"more ranks than rows", "grid 1, 3\n" PERIODIC, "a = a[j+1]", {1, 7},
     .per_step = {3, 3 * 8, 0}},
    {"a point goes to every rank", "grid 64, 16, 5\nfield z[k]\n", "on i[3], j[3] { z = a }", {2, 2},
     .per_step = {3, 3 * 40, 40}},

    {"faces need one side", TWO "field u[face i, j]\n",
     "on i[1:-1] { u = u + a - a[i-1] }; b = u[i+1] - u; repeat 2 { a = a + b }", {2, 1},
     .per_step = {2, 3 * 64, 0}},
    {"the last face copies the last cell", TWO "field u[face i, j]\nboundary a: clamp\n",
     "u = u + a; a = a + 1", {2, 1}, .per_step = {0, 0, 64}},
    {"a fold sends one row to the rank opposite", NINE "boundary a: fold on j[-1]\n",
     "on j[-1] { a = a[j+1] }", {3, 3}, .per_step = {2, 2 * 256, 256}},
    {"each pole sends its rows half way round", FOUR "periodic i\nboundary a: pole on j\n",
     "on j[0] { a = a[j-1] + a[j-2] }", {2, 2}, .per_step = {2, 2 * 2 * 256, 0}},
    {"a zonal sum sends partial results up and results down", NINE, "a = a - sum(a, i)", {3, 3},
     .per_step = {3 * 2 * 2, 3 * 2 * 8 * (276 + 8), 0}},
    {"a rank that spans the axis sends nothing", "grid 8, 64\n", "a = a - maxval(a, i)", {1, 2},
     .per_step = {0}},

    {"a sum skips the ranks without rows", "grid 1, 3\n", "a = a - maxval(a + i, j)", {1, 7},
     .per_step = {2 * 2, 2 * (8 + 8), 0}},
    {"a profile from a million ranks", "grid 4000, 4000, 2\n", "a = a - maxval(a, i, j)",
     {500, 2000}, .per_step = {2 * 999999LL, 999999LL * 2 * (8 + 8), 0}},
    {"a message past 32 bits", "grid 800000, 100000, 10000\n", "on i[:-1] { a = a[i+1] }", {2, 1},
     .per_step = {1, 8000000000, 0}},
    {"ten thousand ranks", "grid 4000000, 1000000, 100\n" PERIODIC, "a = a[i+1] + a[j-2]",
     {100, 100}, .per_step = {20000, 10000LL * 800 * (10000 + 2 * 40000), 0}},
};
/* clang-format on */

static json_int_t step_number(const json_t *description, const char *total, const char *key)
{
    json_int_t number = -1;
    assert_int_equal(json_unpack((json_t *)description, "{s{s{sI}}}", "step", total, key, &number),
                     0);
    return number;
}

static void volume_is_exact(void **state)
{
    const volume_case_t *test = *state;
    planned_t planned = {0};
    planned_make(&planned,
                 arena_format(&planned.plan.arena, "%sfield a, b, c\nstep { %s }",
                              test->declarations, test->step),
                 test->ranks[AXIS_I] * test->ranks[AXIS_J], test->blocks[AXIS_I],
                 test->blocks[AXIS_J]);
    assert_int_equal(plan_cartesian(&planned.plan)->ranks[AXIS_I], test->ranks[AXIS_I]);
    json_t *description = planned_describe(&planned);
    assert_int_equal(step_number(description, "per_step", "messages"), test->per_step.messages);
    assert_int_equal(step_number(description, "per_step", "bytes"), test->per_step.bytes);
    assert_int_equal(step_number(description, "per_step", "copied_bytes"),
                     test->per_step.copied_bytes);
    assert_int_equal(step_number(description, "first_step", "bytes"),
                     test->per_step.bytes + test->bytes_once);
    json_decref(description);
    planned_free(&planned);
}

/* ---- Random stencils on random layouts ---- */

enum { INPUTS = 2, READS = 4, EXTENT = 4 };

static void write_declarations(text_t *text, uint64_t *seed, const int size[2])
{
    static const char *const rules[] = {"clamp", "mirror", "-mirror",   "7",    "-3",
                                        "fold",  "-fold",  "cell_fold", "-pole"};
    static const char *const axes[] = {
        "", "", "", "[i, j]", "[i]", "[j, k]", "[face i, j]", "[i, face j, k]", "[face i, face j]"};
    text_add(text, "grid %d, %d, 2\n", size[AXIS_I], size[AXIS_J]);
    bool periodic[2];
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        periodic[axis] = random_between(seed, 0, 2) == 0;
        if (periodic[axis])
            text_add(text, "periodic %c\n", axis_letter(axis));
    }
    int seams = !periodic[AXIS_I] ? 2 : size[AXIS_I] % 2 ? 3 : 4;
    for (int field = 0; field < INPUTS; field++) {
        const char *own = axes[random_between(seed, 0, COUNT_OF(axes) - 1)];
        text_add(text, "field f%d%s: %s\n", field, own, type_name(random_between(seed, 0, 2)));
        for (int edge = 0; edge < 4; edge++)
            if (!periodic[edge / 2] && (!*own || strchr(own, axis_letter(edge / 2))))
                text_add(text, "boundary f%d: %s on %c[%d]\n", field,
                         rules[random_between(seed, 0, 4 + (edge < 2 ? 0 : seams))],
                         axis_letter(edge / 2), -(edge % 2));
    }
}

/* One kernel, whose reads all have rules. */
static void plan_random(planned_t *planned, uint64_t seed, int most_points, int most_ranks)
{
    text_t text = {.arena = &planned->plan.arena};
    int size[2];
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        size[axis] = random_between(&seed, 2, most_points);
    write_declarations(&text, &seed, size);
    bool on_faces = random_between(&seed, 0, 2) == 0;
    text_add(&text, "field out%s\nstep { on ", on_faces ? "[face i, face j, k]" : "");
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        bool whole = random_between(&seed, 0, 1);
        int begin = whole ? 0 : random_between(&seed, 0, size[axis] - 1);
        text_add(&text, "%c[%d:%d], ", axis_letter(axis), begin,
                 whole ? size[axis] + 1 : random_between(&seed, begin + 1, size[axis]));
    }
    text_add(&text, "k[:] { out = 1");
    for (int read = 0; read < READS; read++) {
        text_add(&text, " + f%d", read % INPUTS);
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            text_add(&text, axis == AXIS_I ? "[%c%+d" : ", %c%+d]", axis_letter(axis),
                     random_between(&seed, -EXTENT, EXTENT));
    }
    text_add(&text, " } }");
    int ranks = random_between(&seed, 1, most_ranks), along_i = random_between(&seed, 1, 3);
    if (random_between(&seed, 0, 2) == 0) {
        const domain_t domain = {.axes = AXES_ALL, .size = {size[AXIS_I], size[AXIS_J], 2}};
        const box_t *boxes = random_boxes(text.arena, &domain, &seed, &ranks);
        planned->plan.subdomains = subdomains_from_boxes(text.arena, &domain, boxes, ranks);
    }
    planned_make(planned, text_string(&text), ranks, along_i, random_between(&seed, 1, 3));
}

static int block_count(const plan_t *plan)
{
    return plan->decomp->rank_count * plan->decomp->blocks_per_rank;
}

static int count_equal(const message_list_t *messages, const message_t *wanted)
{
    int count = 0;
    FOR_EACH (message, *messages)
        count += message->from == wanted->from && message->to == wanted->to &&
                 message->bytes == wanted->bytes &&
                 message->segments.count == wanted->segments.count;
    return count;
}

/* A rank knows each message that it sends or receives, once, and no other. */
static void check_agreement(plan_t *plan, const exchange_t *exchange)
{
    const decomposition_t *decomp = plan->decomp;
    message_list_t *known = ARENA_NEW(&plan->arena, message_list_t, decomp->rank_count);
    int unmatched = 0;
    for (int rank = 0; rank < decomp->rank_count; rank++) {
        known[rank] = exchange_of_rank(&plan->arena, plan, exchange, rank);
        unmatched += known[rank].count;
    }
    for (int block = 0; block < block_count(plan); block++) {
        message_list_t incoming = cartesian_incoming(&plan->arena, plan, exchange, block);
        FOR_EACH (message, incoming) {
            int to = decomp_rank_of(decomp, block);
            int from = message->from == NO_SOURCE ? to : decomp_rank_of(decomp, message->from);
            assert_int_equal(count_equal(&known[to], message), 1);
            assert_int_equal(count_equal(&known[from], message), 1);
            assert_true(message->bytes <= plan_message_bytes(plan) + 4 * message->segments.count);
            unmatched -= from == to ? 1 : 2;
        }
    }
    assert_int_equal(unmatched, 0);
}

static void sender_and_receiver_agree(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        planned_t planned = {0};
        plan_random(&planned, seed, 14, 12);
        check_agreement(&planned.plan, &(exchange_t){.requirements = planned.plan.due[0]});
        planned_free(&planned);
    }
}

/* Different at every point, and exact in every type. Past an edge, i is resolved before j. */
static double true_value(const plan_t *plan, int number, const int point[AXIS_COUNT])
{
    const field_t *field = &plan->graph->fields.items[number];
    const domain_t *domain = plan->decomp->domain;
    double sign = 1, value = number + 1;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        landing_t landing = field_land(domain, field, axis, point[axis]);
        if (landing.kind == LANDS_ON_CONSTANT)
            return sign * landing.value;
        sign = landing.negated ? -sign : sign;
        if (seam_map_moves(landing.across))
            value = 100 * (number + 1) +
                    seam_map_index(domain, landing.across, (int)value - 100 * (number + 1));
        value = 100 * value + landing.index;
    }
    return sign * value;
}

/* Stores the true values in a box of a block's array, or checks that they are there. */
static void visit_points(const plan_t *plan, int number, box_t block, box_t points, void *array,
                         bool store)
{
    const field_t *field = &plan->graph->fields.items[number];
    const array_shape_t *shape = plan_shape(plan, number);
    for (int n = 0; n < region_count(points); n++) {
        int point[AXIS_COUNT];
        int64_t position = storage_offset(shape, block);
        for (int axis = 0, rest = n; axis < AXIS_COUNT; axis++) {
            point[axis] = points.along[axis].begin + rest % range_count(points.along[axis]);
            rest /= range_count(points.along[axis]);
            position += point[axis] * shape->stride[axis];
        }
        assert_in_range(position, 0, shape->elements - 1);
        if (store)
            element_store(field->type, array, position, true_value(plan, number, point));
        else
            assert_same_double(element_load(field->type, array, position),
                               true_value(plan, number, point));
    }
}

typedef void *block_arrays_t[INPUTS];

/* Through a buffer between ranks, and straight from array to array within one. */
static void deliver(plan_t *plan, const message_t *message, block_arrays_t *arrays)
{
    const decomposition_t *decomp = plan->decomp;
    bool constant = message->from == NO_SOURCE;
    box_t source = cartesian_block_box(plan_cartesian(plan), constant ? 0 : message->from);
    box_t target = cartesian_block_box(plan_cartesian(plan), message->to);
    const copy_end_t buffer = {arena_allocate(&plan->arena, message->bytes), NULL};
    FOR_EACH (segment, message->segments) {
        copy_end_t from = {0}, to = {arrays[message->to][segment->field], &target};
        if (!constant)
            from = (copy_end_t){arrays[message->from][segment->source_field], &source};
        if (!constant &&
            decomp_rank_of(decomp, message->from) != decomp_rank_of(decomp, message->to)) {
            sd_copy pack = segment_copy(plan, segment, from, buffer);
            copy_on_cpu(&pack);
            from = buffer;
        }
        sd_copy unpack = segment_copy(plan, segment, from, to);
        copy_on_cpu(&unpack);
    }
}

static void check_reads(const plan_t *plan, box_t block, box_t piece, void *const *arrays)
{
    FOR_EACH (extent, plan->graph->nodes.items[0]->extents) {
        extent_t own = *extent;
        own.box = region_intersect(own.box, piece);
        if (!region_is_empty(own.box))
            visit_points(plan, own.field, block, extent_points(plan->graph, &own),
                         arrays[own.field], false);
    }
}

/* The interior is checked before other ranks' messages arrive. Returns whether there is one. */
static bool check_block(plan_t *plan, int block, block_arrays_t *arrays)
{
    const exchange_t exchange = {.requirements = plan->due[0]};
    box_t box = cartesian_block_box(plan_cartesian(plan), block);
    split_t split = plan_split(plan, plan->graph->nodes.items[0], &exchange, block, OVERLAP_ALWAYS);
    message_list_t incoming = cartesian_incoming(&plan->arena, plan, &exchange, block);
    for (int late = 0; late < 2; late++) {
        FOR_EACH (message, incoming)
            if (message_crosses_ranks(plan, message) == late)
                deliver(plan, message, arrays);
        check_reads(plan, box, late ? box : split.interior, arrays[block]);
    }
    int64_t points = region_count(split.interior);
    for (int n = 0; n < split.strip_count; n++) {
        points += region_count(split.strips[n]);
        assert_true(region_covers(box, split.strips[n]));
        for (int other = 0; other <= n; other++)
            assert_true(region_is_empty(region_intersect(
                split.strips[n], other < n ? split.strips[other] : split.interior)));
    }
    assert_int_equal(points, region_count(box));
    return !region_is_empty(split.interior);
}

static int check_delivery(plan_t *plan)
{
    block_arrays_t *arrays = ARENA_NEW(&plan->arena, block_arrays_t, block_count(plan));
    for (int block = 0; block < block_count(plan); block++) {
        box_t box = cartesian_block_box(plan_cartesian(plan), block);
        for (int field = 0; field < INPUTS; field++) {
            arrays[block][field] = arena_allocate(&plan->arena, plan_array_bytes(plan, field));
            box_t own = plan_part(plan, block, plan->graph->fields.items[field].axes, false);
            visit_points(plan, field, box, own, arrays[block][field], true);
        }
    }
    int interiors = 0;
    for (int block = 0; block < block_count(plan); block++)
        interiors += check_block(plan, block, arrays);
    return interiors;
}

static void every_read_finds_its_value(void **state)
{
    (void)state;
    int interiors = 0;
    for (uint64_t seed = 1000; seed < 1700; seed++) {
        planned_t planned = {0};
        plan_random(&planned, seed, seed < 1500 ? 14 : 40, 8);
        interiors += check_delivery(&planned.plan);
        planned_free(&planned);
    }
    assert_true(interiors > 200);
}

static split_t chosen_split(const char *domain, int ranks, int along_j, int block)
{
    planned_t planned = {0};
    planned_make(&planned,
                 arena_format(&planned.plan.arena,
                              "grid %s\n" PERIODIC "field a, b\n"
                              "step { b = a[i-1] + a[i+1] + a[j-1] + a[j+2] }",
                              domain),
                 ranks, 1, along_j);
    plan_t *plan = &planned.plan;
    split_t split = plan_split(plan, plan->graph->nodes.items[0],
                               &(exchange_t){.requirements = plan->due[0]}, block, OVERLAP_AUTO);
    planned_free(&planned);
    return split;
}

static void blocks_are_split_only_where_it_pays(void **state)
{
    (void)state;
    assert_int_equal(region_count(chosen_split("512, 1024", 2, 1, 0).interior), 512 * 504);
    assert_int_equal(region_count(chosen_split("4096, 512", 2, 1, 1).interior), 2032 * 512);
    assert_int_equal(region_count(chosen_split("512, 3072", 2, 3, 0).interior), 512 * 508);
    assert_true(region_is_empty(chosen_split("512, 3072", 2, 3, 1).interior)); /* no message */
    assert_true(region_is_empty(chosen_split("512, 1024", 1, 2, 0).interior));
    assert_true(region_is_empty(chosen_split("64, 128", 2, 1, 0).interior)); /* too little work */
    assert_true(region_is_empty(chosen_split("32, 32, 1000", 2, 1, 0).interior)); /* mostly rim */
}

static size_t array_bytes(const char *step, int field)
{
    planned_t planned = {0};
    planned_make(&planned,
                 arena_format(&planned.plan.arena,
                              "grid 200, 200\n" PERIODIC "field a, b, c\nstep { %s }", step),
                 1, 1, 1);
    size_t bytes = plan_array_bytes(&planned.plan, field);
    planned_free(&planned);
    return bytes;
}

static void a_long_read_widens_only_its_own_field(void **state)
{
    (void)state;
    size_t usual = array_bytes("c = a[i+1, j+1] + b", 1);
    assert_int_equal(array_bytes("c = a[i+1, j+1] + b[j+90]", 0), usual);
    assert_true(array_bytes("c = a[i+1, j+1] + b[j+90]", 1) > 3 * usual / 2);
    assert_true(array_bytes("c = b[j+90]; swap a, b", 0) > 3 * usual / 2);
}

static void samples_count_as_all_ranks_do(void **state)
{
    (void)state;
    int sampled = 0, ranks = 0;
    for (uint64_t seed = 2000; seed < 2100; seed++) {
        planned_t planned = {0};
        plan_t *plan = &planned.plan;
        plan_random(&planned, seed, 200, 150);
        rank_classes_t some = rank_classes_find(&plan->arena, plan), all = {.plan = plan};
        for (int rank = 0; rank < plan->decomp->rank_count; rank++)
            LIST_PUSH(&plan->arena, all.samples, {rank, 1});
        const transfer_t transfer = {{.requirements = plan->due[0]}, 1};
        traffic_t quick = traffic_count(&some, &transfer, 1),
                  slow = traffic_count(&all, &transfer, 1);
        assert_memory_equal(&quick, &slow, sizeof(traffic_t));
        sampled += some.samples.count;
        ranks += all.samples.count;
        planned_free(&planned);
    }
    assert_true(sampled < ranks);
}

static void the_samples_do_not_grow_with_the_job(void **state)
{
    (void)state;
    planned_t planned = {0};
    planned_make(&planned,
                 "grid 4000003, 1000003\nfield a\nstep { on i[1:], j[:-1] { a = a[i-1, j+1] } }",
                 1000000, 2, 2);
    assert_in_range(rank_classes_find(&planned.plan.arena, &planned.plan).samples.count, 1, 36);
    planned_free(&planned);
}

int main(void)
{
    enum { OTHERS = 6 };
    struct CMUnitTest tests[OTHERS + COUNT_OF(VOLUMES)] = {
        cmocka_unit_test(sender_and_receiver_agree),
        cmocka_unit_test(every_read_finds_its_value),
        cmocka_unit_test(blocks_are_split_only_where_it_pays),
        cmocka_unit_test(a_long_read_widens_only_its_own_field),
        cmocka_unit_test(samples_count_as_all_ranks_do),
        cmocka_unit_test(the_samples_do_not_grow_with_the_job),
    };
    for (int n = 0; n < COUNT_OF(VOLUMES); n++)
        tests[OTHERS + n] = (struct CMUnitTest){.name = VOLUMES[n].name,
                                                .test_func = volume_is_exact,
                                                .initial_state = (void *)&VOLUMES[n]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
