#include "stencils/generator/device_model.h"

#include <math.h>
#include <stdlib.h>

/* Prices are in additions of doubles. */
typedef struct device {
    double balance;
    double division, square_root;
    double single; /* the part of those prices that is paid in f32 */
    double move;   /* a load from the L1 cache, a store to it, or a warp shuffle */
    int lanes;
    int streams;         /* arrays that memory serves at full speed */
    int most_arrays;     /* that kernels which need not be fused load and store together */
    double launch_bytes; /* what memory moves while a kernel starts and ends */
    double idle_bytes;   /* for a point of a kernel's box at which it stores nothing */
} device_t;

/* A GPU's loads have a quarter of the rate of its additions, on units of their own. */
static const device_t GPU = {.balance = 5,
                             .division = 14,
                             .square_root = 18,
                             .single = 0.7,
                             .move = 4,
                             .lanes = WARP,
                             .streams = 48,
                             .most_arrays = 64,
                             .launch_bytes = 8e6,
                             .idle_bytes = 1};

/* A CPU divides about one lane in two cycles, however wide its vectors are. */
static const device_t CPU = {.balance = 2.7,
                             .division = 14,
                             .square_root = 22,
                             .single = 0.5,
                             .move = 1,
                             .lanes = LINE_BYTES / sizeof(double),
                             .streams = 40,
                             .most_arrays = 24,
                             .launch_bytes = 4e5,
                             .idle_bytes = 0.1};

static const device_t *device_of(const target_t *target)
{
    return target->gpu ? &GPU : &CPU;
}

double device_balance(const target_t *target)
{
    static const double CACHE_SPEED =
        2; /* against memory, for fields that stay in the last level */
    double balance = target->balance ? target->balance : device_of(target)->balance;
    bool cached = !target->large && !target->gpu && !target->aot;
    return ldexp(cached ? balance / CACHE_SPEED : balance, target->fusion);
}

bool divides_exactly(const expr_t *division)
{
    enum { MOST_EXPONENT = 100 }; /* so that the reciprocal is a normal float */
    const expr_t *divisor = division->operands[1];
    int exponent = 0;
    return divisor->op == OP_CONSTANT && fabs(frexp(divisor->value, &exponent)) == 0.5 &&
           abs(exponent) < MOST_EXPONENT;
}

static double division_price(const target_t *target, const expr_t *division)
{
    return divides_exactly(division) ? 1 : device_of(target)->division;
}

double operation_price(const target_t *target, const expr_t *operation)
{
    enum { REST_OF_MODULO = 8 };
    const operation_info_t *info = &operations[operation->op];
    if (!operation->axes || operation->op == OP_READ)
        return 0;
    double price = operation->op == OP_DIVIDE   ? division_price(target, operation)
                   : operation->op == OP_MODULO ? division_price(target, operation) + REST_OF_MODULO
                   : operation->op == OP_SQRT   ? device_of(target)->square_root
                                                : info->cost;
    return operation->single && (!info->function || info->has_single)
               ? device_of(target)->single * price
               : price;
}

/* On a small domain a kernel waits for latencies, and no longer for the roofs. The bound keeps the
 * price of its launch in proportion to theirs. */
double launch_cost(const target_t *target, double points)
{
    enum { MOST_BYTES = 32 }; /* for each point */
    return fmin(device_of(target)->launch_bytes, MOST_BYTES * points);
}

int device_most_arrays(const target_t *target)
{
    return device_of(target)->most_arrays;
}

int device_lanes(const target_t *target)
{
    return device_of(target)->lanes;
}

void memory_traffic_add(memory_traffic_t *traffic, const field_t *field, axes_t axes)
{
    bool as_large = (field->axes & AXES_ALL) == (axes & AXES_ALL);
    traffic->bytes += as_large ? type_size(field->type) : 1; /* a smaller one stays cached */
    traffic->arrays += as_large;
}

/* ---- The work at a point ---- */

typedef struct model {
    expr_pool_t *pool;
    const target_t *target;
    memory_traffic_t traffic;
    arena_t scratch;
} model_t;

typedef struct work {
    double arithmetic, moves;
    double again; /* bytes of other levels, which a GPU loads once more from its L2 cache */
    double live;  /* the most values that are needed at one time; an f32 counts as half */
} work_t;

static double width(const expr_t *value)
{
    return !value->axes || operations[value->op].logical ? 0 : value->single ? 0.5 : 1;
}

static double moves_of(const target_t *target, const expr_t *read)
{
    return !read->axes ? 0 : read->single ? device_of(target)->single : 1;
}

/* Terms are computed in the DAG's order, and the roots are stored at the end. */
static double most_live(arena_t *arena, const dag_t *dag)
{
    int *uses = ARENA_NEW(arena, int, dag->terms.count);
    FOR_EACH (root, dag->roots)
        uses[*root]++;
    FOR_EACH (term, dag->terms)
        for (int n = 0; n < operations[term->expr->op].arity; n++)
            uses[term->operands[n]]++;
    double live = 0, most = 0;
    FOR_EACH (term, dag->terms) {
        for (int n = 0; n < operations[term->expr->op].arity; n++)
            live -= --uses[term->operands[n]] ? 0 : width(term->expr->operands[n]);
        live += width(term->expr);
        most = fmax(most, live);
    }
    return most;
}

static work_t work_of(model_t *model, const dag_t *dag)
{
    work_t work = {.live = most_live(&model->scratch, dag)};
    int_list_t fields = {0}, planes = {0};
    FOR_EACH (term, dag->terms) {
        const expr_t *expr = term->expr;
        work.arithmetic += operation_price(model->target, expr);
        if (expr->op != OP_READ)
            continue;
        work.moves += moves_of(model->target, expr);
        int known = planes.count - fields.count;
        if (expr->axes == AXES_ALL && model->target->gpu) {
            list_include(&model->scratch, &fields, expr->symbol);
            list_include(&model->scratch, &planes, expr->symbol * 64 + (expr->offset[AXIS_K] & 63));
        }
        work.again += (planes.count - fields.count - known) * width(expr) * sizeof(double);
    }
    return work;
}

/* ---- Time ---- */

/* More arrays than the prefetchers and the TLB follow slow each other down. */
static double memory_time(const model_t *model)
{
    int streams = device_of(model->target)->streams;
    return model->traffic.bytes *
           (1 + max_int(model->traffic.arrays - streams, 0) / (4.0 * streams));
}

/* Roofs of about one height hold each other up a little, as the cubic norm has it. */
static double overlapped(double a, double b, double c)
{
    return cbrt(a * a * a + b * b * b + c * c * c);
}

/* A CPU's loads, spills and arithmetic wait in one queue. */
static double cpu_time(const model_t *model, work_t work)
{
    enum { REGISTERS = 24 };
    double queued = work.arithmetic + CPU.move * work.moves + fmax(work.live - REGISTERS, 0);
    return overlapped(memory_time(model), queued / device_balance(model->target), 0);
}

/* The doubles that a thread holds, beside its addresses, if so many blocks of 128 threads share the
 * 65,536 registers of a multiprocessor. */
static int gpu_registers(int occupancy)
{
    enum { FOR_ADDRESSES = 22 };
    return (min_int(65536 / 128 / occupancy, 255) - FOR_ADDRESSES) / 2;
}

/* With half the threads, a GPU hides less latency, and loses about a fifth. Its spills do not fit
 * in the caches, and each value goes to memory and back about twice. */
static double gpu_time(const model_t *model, work_t work, int points, int occupancy)
{
    enum { FULL_OCCUPANCY = 4, SPILL_BYTES = 32 };
    static const double L2_SPEED = 1.3; /* against memory */
    double balance = device_balance(model->target);
    double memory = fmax(memory_time(model), (model->traffic.bytes + work.again) / L2_SPEED) +
                    SPILL_BYTES * fmax(work.live - gpu_registers(occupancy), 0) / points;
    return overlapped(memory, work.arithmetic / balance, GPU.move * work.moves / balance) *
           cbrt(fmax((double)FULL_OCCUPANCY / occupancy, 1));
}

/* The most thread blocks that leave room for the values, within these bounds. */
static int gpu_occupancy(double live, int least, int most)
{
    while (most > least && live > gpu_registers(most))
        most -= most > 4 ? 2 : 1;
    return most;
}

/* ---- Reuse buffers ---- */

/* A nest with reuse buffers is computed in parts: each buffer, and then the stores. */
typedef struct part {
    dag_t dag;
    work_t work;
    const reuse_buffer_t *buffer; /* or NULL */
} part_t;

typedef LIST(part_t) part_list_t;

static part_list_t find_parts(model_t *model, const reuse_t *reuse)
{
    arena_t *arena = &model->scratch;
    part_list_t parts = {0};
    for (int n = 0; n <= reuse->buffers.count; n++) {
        const reuse_buffer_t *buffer = n < reuse->buffers.count ? &reuse->buffers.items[n] : NULL;
        dag_t dag = buffer ? dag_make(arena, model->pool, &buffer->value, 1)
                           : stores_dag(arena, model->pool, &reuse->nest.stores);
        LIST_PUSH(arena, parts, {dag, work_of(model, &dag), buffer});
    }
    return parts;
}

/* A CPU computes each point of a buffer once, in a short loop of its own. That costs some
 * additions, and more once the buffers push each other out of the L1 cache. */
static estimate_t estimate_with_line_buffers(model_t *model, const loop_nest_t *nest)
{
    reuse_t reuse = reuse_find(&model->scratch, model->pool, nest, REUSE_PRICE);
    part_list_t parts = find_parts(model, &reuse);
    enum { LEAST_PRICE = 3, MOST_PRICE = 10 };
    int count = reuse.buffers.count;
    work_t work = {.moves = count * min_int(LEAST_PRICE + count, MOST_PRICE)};
    FOR_EACH (part, parts) {
        work.arithmetic += part->work.arithmetic;
        work.moves += part->work.moves;
        work.live = fmax(work.live, part->work.live);
    }
    return (estimate_t){.cost = cpu_time(model, work)};
}

/* ---- Marching ---- */

int march_axis(expr_pool_t *pool, const loop_nest_t *nest)
{
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    int axis = AXIS_J;
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ && axes_have(term->expr->axes, AXIS_K) &&
            term->expr->offset[AXIS_K])
            axis = AXIS_K;
    arena_free(&scratch);
    return axis;
}

reuse_t march_reuse(arena_t *arena, expr_pool_t *pool, const target_t *target,
                    const loop_nest_t *nest, int axis)
{
    axes_t axes = AXES_J | 1U << axis;

    reuse_t reuse =
        reuse_find_along(arena, pool, nest, REUSE_PRICE, target->no_warps ? axes : axes | AXES_I);
    return range_count(reuse.columns) <= WARP / 2 + 1
               ? reuse
               : reuse_find_along(arena, pool, nest, REUSE_PRICE, axes);
}

/* A thread's shape, and the axis of its march. */
typedef struct march {
    int axis, width, rows;
} march_t;

/* Of all its points in an iteration, which share what lies between them. The compiler interleaves
 * them in part. A window holds the other rows or levels of a thread's own columns. */
static work_t work_of_part(const model_t *model, const part_t *part, march_t march)
{
    int rows = march.rows;
    if (part->buffer && march.axis == AXIS_K)
        rows += range_count(part->buffer->needed[AXIS_J]) - 1;
    work_t work = {.arithmetic = part->work.arithmetic * rows * march.width};
    double windows = 0, loaded = 0;
    FOR_EACH (term, part->dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || !axes_have(read->axes, AXIS_I))
            continue;
        bool other_row = march.axis == AXIS_K && read->offset[AXIS_J];
        int values = (read->offset[AXIS_I] ? 1 : march.width) * (other_row ? 1 : rows);
        bool in_window = read->offset[march.axis] && !read->offset[AXIS_I] && !other_row;
        bool in_buffer = is_reuse_buffer(read->symbol);
        if (in_buffer ? read->offset[AXIS_I] : !in_window)
            work.moves += values * moves_of(model->target, read);
        if (!in_buffer)
            *(in_window ? &windows : &loaded) += values * width(read);
    }
    work.moves += fmax(windows - MARCH_WINDOWS / 2.0, 0);
    work.live = (1.3 + 0.3 * rows * march.width) * part->work.live + 0.7 * loaded +
                fmin(windows, MARCH_WINDOWS / 2.0);
    return work;
}

static estimate_t estimate_shape(model_t *model, const reuse_t *reuse, const part_list_t *parts,
                                 march_t march)
{
    static const double MARCH_COST =
        1.1; /* of filling the pipeline, and of fewer loads in flight */
    enum { SECTOR = 4, BLOCK_WARPS = 4, CACHED_ARRAYS = 16 };
    int margins = (march.width - 1 - reuse->columns.begin) / march.width +
                  (march.width + reuse->columns.end - 2) / march.width;
    int useful = (WARP - margins) * march.width / SECTOR * SECTOR, halo = 0;
    double points = (double)useful * march.rows / WARP, kept = 0;
    work_t work = {0};
    FOR_EACH (part, *parts) {
        work_t own = work_of_part(model, part, march);
        work.arithmetic += own.arithmetic / points;
        work.moves += own.moves / points;

        work.live = fmax(work.live, own.live);
        const reuse_buffer_t *buffer = part->buffer;
        int extra = buffer && march.axis == AXIS_K ? range_count(buffer->needed[AXIS_J]) - 1 : 0;
        halo = max_int(halo, extra);
        if (buffer)
            kept += (buffer->needed[march.axis].end - buffer->oldest[march.axis] - 0.3) *
                    (march.rows + extra) * march.width * width(buffer->value);
    }
    work.live += kept;
    /* Warps find each other's rows in the L1 cache, unless many arrays push them out. */
    int sharers = model->traffic.arrays > CACHED_ARRAYS ? 1 : BLOCK_WARPS;
    work.again =
        model->traffic.bytes * ((march.rows + (double)halo / sharers) * march.width / points - 1);
    int occupancy = gpu_occupancy(work.live, 2, 4);
    return (estimate_t){MARCH_COST * gpu_time(model, work, march.width * march.rows, occupancy),
                        occupancy, march.width, march.rows};
}

/* Host arrays are not aligned for vectors, and have no rows to spare. Of shapes that cost about the
 * same, that with vectors of 16 bytes and the fewest rows is best. */
static estimate_t estimate_march(model_t *model, const loop_nest_t *nest)
{
    static const double LEAST_GAIN = 0.97;
    int axis = march_axis(model->pool, nest), vector = 4;
    reuse_t reuse = march_reuse(&model->scratch, model->pool, model->target, nest, axis);
    part_list_t parts = find_parts(model, &reuse);
    FOR_EACH (store, nest->stores)
        vector = store->value->single ? vector : 2;
    bool narrow = model->target->host_arrays;
    estimate_t best = {.cost = INFINITY};
    for (int rows = 1; rows <= (axis == AXIS_K && !narrow ? 4 : 1); rows *= 2) {
        for (int columns = narrow ? 1 : vector; columns > 0; columns /= 2) {
            estimate_t trial =
                estimate_shape(model, &reuse, &parts, (march_t){axis, columns, rows});
            best = trial.cost < LEAST_GAIN * best.cost ? trial : best;
        }
    }
    return best;
}

estimate_t estimate_point(expr_pool_t *pool, const target_t *target, const loop_nest_t *nest,
                          memory_traffic_t traffic, bool is_fast)
{
    static const double LEAST_GAIN = 0.85; /* of reuse, which costs more than is counted */
    model_t model = {pool, target, traffic, {0}};
    dag_t dag = stores_dag(&model.scratch, pool, &nest->stores);
    work_t work = work_of(&model, &dag);
    estimate_t plain = {.occupancy = gpu_occupancy(work.live, 2, 4)};
    plain.cost =
        fmax(target->gpu ? gpu_time(&model, work, 1, plain.occupancy) : cpu_time(&model, work),
             device_of(target)->idle_bytes);
    estimate_t reusing = {.cost = INFINITY};
    if ((target->gpu ? !nest->guard : is_fast) && !pool->domain->indirect && nest->stores.count &&
        LEAST_GAIN * plain.cost > traffic.bytes)
        reusing =
            target->gpu ? estimate_march(&model, nest) : estimate_with_line_buffers(&model, nest);
    arena_free(&model.scratch);
    return reusing.cost < LEAST_GAIN * plain.cost ? reusing : plain;
}
