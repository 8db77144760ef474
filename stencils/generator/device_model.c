#include "stencils/generator/device_model.h"

#include <math.h>

#include "stencils/generator/reuse.h"

/* Prices are in additions of doubles. */
typedef struct device {
    double balance;
    double division, square_root;
    double move; /* a load from the L1 cache, a store to it, or a warp shuffle */
    int lanes;
    int streams;         /* arrays that memory serves at full speed */
    double launch_bytes; /* what memory moves while a kernel starts and ends */
    double idle_bytes;   /* for a point of a kernel's box at which it stores nothing */
} device_t;

/* A GPU's loads have a quarter of the rate of its additions, on units of their own. */
static const device_t GPU = {.balance = 5,
                             .division = 14,
                             .square_root = 18,
                             .move = 4,
                             .lanes = WARP,
                             .streams = 48,
                             .launch_bytes = 8e6,
                             .idle_bytes = 1};

/* A CPU divides about one lane in two cycles, however wide its vectors are. */
static const device_t CPU = {.balance = 2.7,
                             .division = 14,
                             .square_root = 22,
                             .move = 1,
                             .lanes = LINE_BYTES / sizeof(double),
                             .streams = 40,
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

double operation_price(const target_t *target, const expr_t *operation)
{
    const operation_info_t *info = &operations[operation->op];
    if (!operation->axes || operation->op == OP_READ)
        return 0;
    double price = operation->op == OP_DIVIDE ? device_of(target)->division
                   : operation->op == OP_SQRT ? device_of(target)->square_root
                                              : info->cost;
    return operation->single && (!info->function || info->has_single) ? price / 2 : price;
}

/* On a small domain a kernel waits for latencies, and no longer for the roofs. The bound keeps the
 * price of its launch in proportion to theirs. */
double launch_cost(const target_t *target, double points)
{
    enum { MOST_BYTES = 32 }; /* for each point */
    return fmin(device_of(target)->launch_bytes, MOST_BYTES * points);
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
    double live; /* the most values that are needed at one time; an f32 counts as half */
} work_t;

static double width(const expr_t *value)
{
    return !value->axes || operations[value->op].logical ? 0 : value->single ? 0.5 : 1;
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

/* A GPU's thread has its own column of a reuse buffer in registers. */
static work_t work_of(model_t *model, const dag_t *dag)
{
    work_t work = {.live = most_live(&model->scratch, dag)};
    FOR_EACH (term, dag->terms) {
        const expr_t *expr = term->expr;
        work.arithmetic += operation_price(model->target, expr);
        if (expr->op == OP_READ &&
            !(model->target->gpu && is_reuse_buffer(expr->symbol) && !expr->offset[AXIS_I]))
            work.moves += width(expr);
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
static double gpu_time(const model_t *model, work_t work, int rows, int occupancy)
{
    enum { FULL_OCCUPANCY = 4, SPILL_BYTES = 32 };
    double balance = device_balance(model->target);
    double memory =
        memory_time(model) + SPILL_BYTES * fmax(work.live - gpu_registers(occupancy), 0) / rows;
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
    work_t work;
    int span;   /* the rows that one row of the stores needs of it */
    int arrays; /* the buffers and fields that it leaves for later parts to read */
} part_t;

static part_t *find_parts(model_t *model, const reuse_t *reuse)
{
    arena_t *arena = &model->scratch;
    int count = reuse->buffers.count;
    part_t *parts = ARENA_NEW(arena, part_t, count + 1);
    int_list_t symbols = {0}, last_use = {0};
    for (int n = 0; n <= count; n++) {
        const reuse_buffer_t *buffer = n < count ? &reuse->buffers.items[n] : NULL;
        dag_t dag = buffer ? dag_make(arena, model->pool, &buffer->value, 1)
                           : stores_dag(arena, model->pool, &reuse->nest.stores);
        parts[n].work = work_of(model, &dag);
        parts[n].span = buffer ? range_count(buffer->needed[AXIS_J]) : 1;
        FOR_EACH (term, dag.terms) {
            if (term->expr->op != OP_READ)
                continue;
            int place = list_include(arena, &symbols, term->expr->symbol);
            if (place == last_use.count)
                LIST_PUSH(arena, last_use, n);
            for (; last_use.items[place] < n; last_use.items[place]++)
                parts[last_use.items[place]].arrays++;
        }
        if (buffer) {
            LIST_PUSH(arena, symbols, buffer->symbol);
            LIST_PUSH(arena, last_use, n);
        }
    }
    parts[count].arrays = reuse->nest.stores.count;
    return parts;
}

/* A CPU computes each point of a buffer once, in a short loop of its own. That costs some
 * additions, and more once the buffers push each other out of the L1 cache. */
static double time_with_line_buffers(model_t *model, const reuse_t *reuse)
{
    enum { LEAST_PRICE = 3, MOST_PRICE = 10 };
    const part_t *parts = find_parts(model, reuse);
    int count = reuse->buffers.count;
    work_t work = {.moves = count * min_int(LEAST_PRICE + count, MOST_PRICE)};
    for (const part_t *part = parts; part <= parts + reuse->buffers.count; part++) {
        work.arithmetic += part->work.arithmetic;
        work.moves += part->work.moves;
        work.live = fmax(work.live, part->work.live);
    }
    return cpu_time(model, work);
}

/* A GPU's thread computes the buffers for some rows, and for those around them again. The threads
 * at the ends of a warp work only for their neighbours. More rows need more registers, and the
 * compiler starts on the next row before it ends one. */
static estimate_t estimate_with_shuffles(model_t *model, const reuse_t *reuse)
{
    enum { MOST_ROWS = 16, SECTOR = 4, FEWEST_BLOCKS = 3, MOST_BLOCKS = 6 };
    int useful = (WARP + 1 - range_count(reuse->columns)) / SECTOR * SECTOR;
    estimate_t best = {.cost = INFINITY};
    if (useful < (model->target->no_warps ? WARP : WARP / 2))
        return best;
    const part_t *parts = find_parts(model, reuse);
    for (int rows = MOST_ROWS; rows > 1; rows /= 2) {
        work_t work = {0};
        for (const part_t *part = parts; part <= parts + reuse->buffers.count; part++) {
            int computed = rows + part->span - 1;
            double times = (double)computed / rows * WARP / useful;
            work.arithmetic += times * part->work.arithmetic;
            work.moves += times * part->work.moves;
            work.live = fmax(work.live, 1.5 * part->work.live + part->arrays * computed);
        }
        int occupancy = gpu_occupancy(work.live, FEWEST_BLOCKS, MOST_BLOCKS);
        double cost = gpu_time(model, work, rows, occupancy);
        if (cost < best.cost)
            best = (estimate_t){cost, true, rows, occupancy};
    }
    return best;
}

estimate_t estimate_point(expr_pool_t *pool, const target_t *target, const loop_nest_t *nest,
                          memory_traffic_t traffic, bool is_fast)
{
    static const double LEAST_GAIN = 0.85; /* of reuse buffers, which cost more than is counted */
    model_t model = {pool, target, traffic, {0}};
    dag_t dag = stores_dag(&model.scratch, pool, &nest->stores);
    work_t work = work_of(&model, &dag);
    double plain = target->gpu ? gpu_time(&model, work, 1, gpu_occupancy(work.live, 2, 4))
                               : cpu_time(&model, work);
    estimate_t estimate = {.cost = INFINITY};
    if (is_fast && !pool->domain->indirect && LEAST_GAIN * plain > traffic.bytes) {
        reuse_t reuse = reuse_find(&model.scratch, pool, nest, REUSE_PRICE);
        if (reuse.buffers.count && target->gpu)
            estimate = estimate_with_shuffles(&model, &reuse);
        else if (reuse.buffers.count)
            estimate.cost = time_with_line_buffers(&model, &reuse);
    }
    estimate.reuses = estimate.cost < LEAST_GAIN * plain;
    estimate.cost = estimate.reuses ? estimate.cost : fmax(plain, device_of(target)->idle_bytes);
    arena_free(&model.scratch);
    return estimate;
}
