#include "stencils/interpreter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stencils/access.h"
#include "stencils/connectivity.h"

/* Expressions are evaluated for a run of points along i at a time, each term into its own row. */
enum { LONGEST_RUN = 256, ROW_SPACE = 1 << 20 };

typedef LIST(struct routine) routine_list_t;

/* A statement with the DAG of its expressions: the value and the mask, or a call's scalars. */
typedef struct routine {
    const statement_t *statement;
    dag_t dag;
    routine_list_t prelude, body, otherwise;
} routine_t;

typedef struct interpreter_state {
    routine_list_t sections[SECTION_COUNT];
    int most_terms;
    double *rows;
    const double **values;      /* where each term's values are: in its row, or in a field */
    double *results;            /* of a whole assignment, before any is stored */
    sd_accumulator accumulator; /* of the latest reduction */
} interpreter_state_t;

/* The points (first[0] + n * stride, first[1], first[2]) for n below `count`. */
typedef struct run {
    int first[AXIS_COUNT];
    int stride, count;
    bool follows; /* it is not the first of its region */
} run_t;

/* ---- Fields ---- */

static const field_t *field_of(const interpreter_t *interpreter, int field)
{
    return &interpreter->program->fields.items[field];
}

static int64_t field_points(const program_t *program, const field_t *field)
{
    return region_count(domain_points(&program->domain, field->axes));
}

/* Indices along axes that the field lacks are ignored. */
static double *element(const interpreter_t *interpreter, int field, const int point[AXIS_COUNT])
{
    axes_t axes = field_of(interpreter, field)->axes;
    int64_t position = 0;
    for (int axis = AXIS_K; axis >= AXIS_I; axis--)
        if (axes_have(axes, axis))
            position =
                position * domain_size(&interpreter->program->domain, axes, axis) + point[axis];
    return &interpreter->fields[field][position];
}

/* A read at any point, with the axes from `axis` on still to be resolved. */
static double read_anywhere(const interpreter_t *interpreter, int number,
                            const int point[AXIS_COUNT], int axis)
{
    const field_t *field = field_of(interpreter, number);
    const domain_t *domain = &interpreter->program->domain;
    while (axis < AXIS_COUNT &&
           (!axes_have(field->axes, axis) ||
            (point[axis] >= 0 && point[axis] < domain_size(domain, field->axes, axis))))
        axis++;
    if (axis >= AXIS_COUNT)
        return *element(interpreter, number, point);
    landing_t landing = field_land(domain, field, axis, point[axis]);
    if (landing.kind != LANDS_ON_POINT)
        return landing.kind == LANDS_ON_CONSTANT ? landing.value : NAN;
    int landed[AXIS_COUNT] = {point[AXIS_I], point[AXIS_J], point[AXIS_K]};
    landed[axis] = landing.index;
    if (seam_map_moves(landing.across))
        landed[AXIS_I] = seam_map_index(domain, landing.across, point[AXIS_I]);
    double value = read_anywhere(interpreter, number, landed, axis + 1);
    return landing.negated ? type_round(field->type, -value) : value;
}

/* ---- Runs of points ---- */

static run_t first_run(region_t region, int longest)
{
    range_t along = region.along[AXIS_I];
    return (run_t){{along.begin, region.along[AXIS_J].begin, region.along[AXIS_K].begin},
                   along.stride,
                   .count = min_int(range_count(along), longest)};
}

/* Moves to the next run of the region, and leaves a count of 0 after the last. */
static void next_run(run_t *run, const region_t *region, int longest)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t range = region->along[axis];
        int64_t next = run->first[axis] + (int64_t)range.stride * (axis == AXIS_I ? run->count : 1);
        run->first[axis] = next < range.end ? (int)next : range.begin;
        if (next < range.end) {
            int left = (region->along[AXIS_I].end - 1 - run->first[AXIS_I]) / run->stride + 1;
            run->count = min_int(left, longest);
            run->follows = true;
            return;
        }
    }
    run->count = 0;
}

/* ---- Expressions ---- */

static const double *evaluate_read(const interpreter_t *interpreter, const expr_t *read, run_t run,
                                   double *row)
{
    const domain_t *domain = &interpreter->program->domain;
    axes_t axes = field_of(interpreter, read->symbol)->axes;
    int point[AXIS_COUNT], size[AXIS_COUNT];
    bool row_inside = axes_have(axes, AXIS_I);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        size[axis] = domain_size(domain, axes, axis);
        point[axis] = read->offset[axis] + (axes_have(read->axes, axis) ? run.first[axis] : 0);
        row_inside &= axis == AXIS_I || (point[axis] >= 0 && point[axis] < size[axis]);
    }
    int first = point[AXIS_I];
    for (int n = 0; read->path && n < run.count; n++) {
        point[AXIS_I] = path_follow(domain->connectivity, read->path, first + n);
        row[n] = read_anywhere(interpreter, read->symbol, point, AXIS_I);
    }
    if (read->path)
        return row;
    point[AXIS_I] = 0;
    const double *line = row_inside ? element(interpreter, read->symbol, point) : NULL;
    if (line && run.stride == 1 && first >= 0 && first + run.count <= size[AXIS_I])
        return line + first;
    for (int n = 0; n < run.count; n++) {
        point[AXIS_I] = first + n * run.stride;
        bool inside = line && point[AXIS_I] >= 0 && point[AXIS_I] < size[AXIS_I];
        row[n] =
            inside ? line[point[AXIS_I]] : read_anywhere(interpreter, read->symbol, point, AXIS_I);
    }
    return row;
}

static double look_up(const interpreter_t *interpreter, const expr_t *read, run_t run, int n,
                      double index)
{
    const domain_t *domain = &interpreter->program->domain;
    const field_t *field = field_of(interpreter, read->symbol);
    int levels = domain_size(domain, field->axes, AXIS_K);
    int components = read->looked_up == IN_FIELD_ARRAY ? field->field_array->count : 1;
    int entry = index >= 1 ? (int)fmin(index, components * levels - 1) : 0;
    expr_t plain = *read;
    plain.symbol += entry / levels;
    plain.offset[AXIS_K] = entry % levels;
    run.first[AXIS_I] += n * run.stride;
    run.count = 1;
    double value;
    return *evaluate_read(interpreter, &plain, run, &value);
}

static double evaluate_leaf(const interpreter_t *interpreter, const expr_t *leaf, run_t run, int n)
{
    if (leaf->op == OP_CONSTANT)
        return leaf->value;
    if (leaf->op == OP_SCALAR)
        return interpreter->scalars[leaf->symbol];
    const domain_t *domain = &interpreter->program->domain;
    int axis = leaf->symbol;
    int index = run.first[axis] + leaf->offset[axis] + (axis == AXIS_I ? n * run.stride : 0);
    if (domain->periodic[axis])
        index = wrap_index(index, domain_size(domain, leaf->axes, axis));
    index = path_follow(domain->connectivity, leaf->path, index);
    return leaf->op == OP_INDEX ? index : range_has(leaf->range, index);
}

static int longest_run(const dag_t *dag)
{
    return max_int(1, min_int(LONGEST_RUN, ROW_SPACE / max_int(1, dag->terms.count)));
}

/* Terms without axes keep their values from the first run of a region, which is the longest. */
static void evaluate(const interpreter_t *interpreter, const dag_t *dag, run_t run)
{
    const double **values = interpreter->state->values;
    int longest = longest_run(dag);
    for (int position = 0; position < dag->terms.count; position++) {
        const expr_t *expr = dag->terms.items[position].expr;
        if (run.follows && !expr->axes)
            continue;
        const int *at = dag->terms.items[position].operands;
        double *row = interpreter->state->rows + (ptrdiff_t)position * longest;
        values[position] = row;
        if (expr->op == OP_READ) {
            values[position] = evaluate_read(interpreter, expr, run, row);
        } else if (expr->op == OP_LOOKUP) {
            for (int n = 0; n < run.count; n++)
                row[n] =
                    type_round(expr->single ? SUNDOG_F32 : SUNDOG_F64,
                               look_up(interpreter, expr->operands[0], run, n, values[at[1]][n]));
        } else if (operations[expr->op].arity) {
            const double *operands[3] = {values[at[0]], values[at[1]], values[at[2]]};
            operation_apply(expr->op, expr->single, run.count, operands, row);
        } else {
            for (int n = 0; n < run.count; n++)
                row[n] = evaluate_leaf(interpreter, expr, run, n);
        }
    }
}

static const double *root_values(const interpreter_t *interpreter, const dag_t *dag, int root)
{
    return interpreter->state->values[dag->roots.items[root]];
}

static double evaluate_scalar(const interpreter_t *interpreter, const dag_t *dag)
{
    evaluate(interpreter, dag, (run_t){.stride = 1, .count = 1});
    return root_values(interpreter, dag, 0)[0];
}

/* ---- Statements ---- */

static void assign(const interpreter_t *interpreter, const routine_t *routine, region_t region)
{
    const statement_t *statement = routine->statement;
    const dag_t *dag = &routine->dag;
    int longest = longest_run(dag);
    double *results = interpreter->state->results, *next = results;
    for (run_t run = first_run(region, longest); run.count; next_run(&run, &region, longest)) {
        evaluate(interpreter, dag, run);
        memcpy(next, root_values(interpreter, dag, 0), sizeof(double) * (size_t)run.count);
        if (statement->mask) {
            const double *mask = root_values(interpreter, dag, 1);
            const double *old = element(interpreter, statement->target, run.first);
            for (int n = 0; n < run.count; n++)
                next[n] = mask[n] != 0 ? next[n] : old[(ptrdiff_t)n * run.stride];
        }
        next += run.count;
    }
    for (run_t run = first_run(region, longest); run.count; next_run(&run, &region, longest)) {
        double *target = element(interpreter, statement->target, run.first);
        for (int n = 0; n < run.count; n++)
            target[(ptrdiff_t)n * run.stride] = *results++;
    }
}

static void spread(const interpreter_t *interpreter, const statement_t *statement)
{
    FOR_EACH_POINT (point, statement->region)
        *element(interpreter, statement->target, point) =
            *element(interpreter, statement->source, point);
}

static void reduce_lines(const interpreter_t *interpreter, const statement_t *statement)
{
    region_t region = statement->region;
    region_t results = region_project(region, field_of(interpreter, statement->target)->axes);
    for (run_t result = first_run(results, 1); result.count; next_run(&result, &results, 1)) {
        region_t line = region;
        FOR_EACH_AXIS (axis, AXES_ALL & ~statement->axes)
            line.along[axis] = range_make(result.first[axis], result.first[axis] + 1, 1);
        sd_accumulator total = {0};
        for (run_t run = first_run(line, LONGEST_RUN); run.count;
             next_run(&run, &line, LONGEST_RUN)) {
            double row[LONGEST_RUN];
            const double *first = element(interpreter, statement->source, run.first);
            for (int n = 0; n < run.count; n++)
                row[n] = first[(ptrdiff_t)n * run.stride];
            accumulator_add(&total, statement->reduction, row, run.count);
        }
        *element(interpreter, statement->target, result.first) =
            accumulator_value(&total, statement->reduction);
    }
}

static double reduce(const interpreter_t *interpreter, const routine_t *routine)
{
    const statement_t *statement = routine->statement;
    sd_accumulator *accumulator = &interpreter->state->accumulator;
    if (!statement->continues)
        *accumulator = (sd_accumulator){0};
    region_t region = statement->region;
    int longest = longest_run(&routine->dag);
    for (run_t run = first_run(region, longest); run.count; next_run(&run, &region, longest)) {
        evaluate(interpreter, &routine->dag, run);
        accumulator_add(accumulator, statement->reduction,
                        root_values(interpreter, &routine->dag, 0), run.count);
    }
    return accumulator_value(accumulator, statement->reduction);
}

static void swap(const interpreter_t *interpreter, const statement_t *statement)
{
    double *first = interpreter->fields[statement->target];
    interpreter->fields[statement->target] = interpreter->fields[statement->source];
    interpreter->fields[statement->source] = first;
}

static void sweep(const interpreter_t *interpreter, const routine_t *routine)
{
    int levels = interpreter->program->domain.size[AXIS_K];
    for (int n = 0; n < levels; n++) {
        int level = routine->statement->backward ? levels - 1 - n : n;
        FOR_EACH (assignment, routine->body) {
            region_t plane = assignment->statement->region;
            if (!range_has(plane.along[AXIS_K], level))
                continue;
            plane.along[AXIS_K] = range_make(level, level + 1, 1);
            assign(interpreter, assignment, plane);
        }
    }
}

static void run_at_points(const interpreter_t *interpreter, const routine_t *routine)
{
    const statement_t *statement = routine->statement;
    const point_list_t *list = statement->points;
    sample_buffer_t *buffer =
        statement->series < 0 ? NULL : sample_buffer_of(interpreter->sample_buffers, list);
    double *sample = buffer ? buffer->halves[buffer->filling].samples : NULL;
    if (buffer)
        sample += (ptrdiff_t)list->points.count *
                  sample_buffer_take(buffer, (int64_t)interpreter->scalars[SCALAR_STEP_NUMBER],
                                     statement->series);
    FOR_EACH (point, list->points) {
        if (!point_is_in(point, statement->region))
            continue;
        const int *index = point->index;
        memcpy(interpreter->scalars + list->first_scalar, point->values,
               sizeof(double) * (size_t)list->columns.count);
        evaluate(interpreter, &routine->dag,
                 (run_t){{index[0], index[1], index[2]}, 1, .count = 1});
        double value = root_values(interpreter, &routine->dag, 0)[0];
        if (statement->target >= 0)
            *element(interpreter, statement->target, index) = value;
        else if (sample)
            *sample++ = value;
    }
}

/* ---- Hand-written stages ---- */

/* Gives a stage its own copy of the points that one access of a call can touch. */
static bool fill_array(const interpreter_t *interpreter, const statement_t *statement, int number,
                       sundog_array *array)
{
    const sundog_access *access = &statement->call.stage->accesses[number];
    int symbol = statement->call.fields[number];
    const field_t *field = field_of(interpreter, symbol);
    box_t box =
        stage_access_box(region_project(statement->region, field->axes), access, field->axes);
    if (access->neighbours)
        box.along[AXIS_I] = domain_points(&interpreter->program->domain, field->axes).along[AXIS_I];
    *array = stage_array_over(calloc((size_t)region_count(box), (size_t)type_size(field->type)),
                              box, field->axes);
    if (!array->data)
        return fail("there is not enough memory to pass '%s' to a hand-written stage", field->name);
    FOR_EACH_POINT (point, box)
        element_store(field->type, array->data, stage_array_position(array, point),
                      read_anywhere(interpreter, symbol, point, AXIS_I));
    return true;
}

static bool call_on_arrays(const interpreter_t *interpreter, const statement_t *statement,
                           sundog_array *arrays, const double *scalars)
{
    const sundog_stage *stage = statement->call.stage;
    const int *fields = statement->call.fields;
    sundog_array neighbours[stage->access_count];
    for (int n = 0; n < stage->access_count; n++) {
        neighbours[n] =
            path_table(interpreter->program->domain.connectivity, statement->call.paths[n]);
        if (!fill_array(interpreter, statement, n, &arrays[n]))
            return false;
    }
    sundog_block block = {.arrays = arrays,
                          .scalars = scalars,
                          .user_data = stage->user_data,
                          .neighbours = neighbours};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        block.begin[axis] = statement->region.along[axis].begin;
        block.end[axis] = statement->region.along[axis].end;
    }
    int status = 0;
    if (!interpreter->call_stage)
        status = stage->cpu(&block);
    else if (!interpreter->call_stage(interpreter->call_data, statement, &block, &status))
        return false;
    if (status != 0)
        return fail_at(statement->at, "the hand-written stage '%s' failed with status %d",
                       stage->name, status);
    for (int n = 0; n < stage->access_count; n++) {
        if (stage->accesses[n].mode == SUNDOG_READ)
            continue;
        box_t box = region_project(statement->region, field_of(interpreter, fields[n])->axes);
        FOR_EACH_POINT (point, box)
            *element(interpreter, fields[n], point) = element_load(
                stage->accesses[n].type, arrays[n].data, stage_array_position(&arrays[n], point));
    }
    return true;
}

static bool call(const interpreter_t *interpreter, const routine_t *routine)
{
    const sundog_stage *stage = routine->statement->call.stage;
    if (!stage->cpu)
        return fail_at(routine->statement->at,
                       "the hand-written stage '%s' has no CPU function, which the reference "
                       "interpreter needs",
                       stage->name);
    arena_t scratch = {0};
    sundog_array *arrays = ARENA_NEW(&scratch, sundog_array, stage->access_count);
    double *scalars = ARENA_NEW(&scratch, double, stage->scalar_count);
    dag_evaluate(&routine->dag, interpreter->scalars, scalars);
    bool done = call_on_arrays(interpreter, routine->statement, arrays, scalars);
    for (int n = 0; n < stage->access_count; n++)
        free(arrays[n].data);
    arena_free(&scratch);
    return done;
}

/* ---- Control ---- */

static bool run_list(const interpreter_t *interpreter, routine_list_t routines);

static bool run_while(const interpreter_t *interpreter, const routine_t *routine)
{
    while (run_list(interpreter, routine->prelude)) {
        if (evaluate_scalar(interpreter, &routine->dag) == 0)
            return true;
        if (!run_list(interpreter, routine->body))
            break;
    }
    return false;
}

static bool run_routine(const interpreter_t *interpreter, const routine_t *routine)
{
    const statement_t *statement = routine->statement;
    double *scalars = interpreter->scalars;
    switch (statement->kind) {
    case STATEMENT_ASSIGN: assign(interpreter, routine, statement->region); break;
    case STATEMENT_SPREAD: (statement->axes ? reduce_lines : spread)(interpreter, statement); break;
    case STATEMENT_SCALAR:
        scalars[statement->target] = evaluate_scalar(interpreter, &routine->dag);
        break;
    case STATEMENT_REDUCE: scalars[statement->target] = reduce(interpreter, routine); break;
    case STATEMENT_SWAP: swap(interpreter, statement); break;
    case STATEMENT_CALL: return call(interpreter, routine);
    case STATEMENT_POINTS: run_at_points(interpreter, routine); break;
    case STATEMENT_SWEEP: sweep(interpreter, routine); break;
    case STATEMENT_REPEAT:
        for (int64_t n = 0; n < statement->count; n++)
            if (!run_list(interpreter, routine->body))
                return false;
        break;
    case STATEMENT_WHILE: return run_while(interpreter, routine);
    case STATEMENT_IF:
        return run_list(interpreter, evaluate_scalar(interpreter, &routine->dag) != 0
                                         ? routine->body
                                         : routine->otherwise);
    }
    return true;
}

static bool run_list(const interpreter_t *interpreter, routine_list_t routines)
{
    FOR_EACH (routine, routines)
        if (!run_routine(interpreter, routine))
            return false;
    return true;
}

bool interpreter_run(interpreter_t *interpreter, section_t section)
{
    return run_list(interpreter, interpreter->state->sections[section]);
}

/* ---- Creating ---- */

static routine_list_t prepare(interpreter_t *interpreter, statement_list_t statements)
{
    arena_t *arena = &interpreter->arena;
    expr_pool_t *pool = &interpreter->program->pool;
    routine_list_t routines = {0};
    FOR_EACH (statement, statements) {
        dag_t dag = statement_dag(arena, pool, statement);
        interpreter->state->most_terms = max_int(interpreter->state->most_terms, dag.terms.count);
        LIST_PUSH(arena, routines,
                  {statement, dag, prepare(interpreter, statement->prelude),
                   prepare(interpreter, statement->body),
                   prepare(interpreter, statement->otherwise)});
    }
    return routines;
}

static int64_t largest_field(const program_t *program)
{
    int64_t largest = 1;
    FOR_EACH (field, program->fields)
        if (field_points(program, field) > largest)
            largest = field_points(program, field);
    return largest;
}

double interpreter_bytes(const program_t *program)
{
    double points = (double)largest_field(program);
    FOR_EACH (field, program->fields)
        points += (double)field_points(program, field);
    return points * sizeof(double);
}

bool interpreter_create(interpreter_t *interpreter, program_t *program)
{
    *interpreter = (interpreter_t){.program = program};
    arena_t *arena = &interpreter->arena;
    interpreter_state_t *state = interpreter->state = ARENA_NEW(arena, interpreter_state_t, 1);
    for (int section = 0; section < SECTION_COUNT; section++)
        state->sections[section] = prepare(interpreter, program->sections[section]);
    int terms = state->most_terms;
    state->values = ARENA_NEW(arena, const double *, terms);
    state->rows = ARENA_NEW(arena, double,
                            terms < ROW_SPACE / LONGEST_RUN ? terms * LONGEST_RUN
                                                            : max_int(terms, ROW_SPACE));
    interpreter->scalars = ARENA_NEW(arena, double, program->scalars.count);
    for (int n = 0; n < program->scalars.count; n++)
        interpreter->scalars[n] = program->scalars.items[n].first_value;

    interpreter->fields = ARENA_NEW(arena, double *, program->fields.count);
    state->results = calloc((size_t)largest_field(program), sizeof(double));
    bool allocated = state->results != NULL;
    for (int n = 0; allocated && n < program->fields.count; n++) {
        interpreter->fields[n] =
            calloc((size_t)field_points(program, &program->fields.items[n]), sizeof(double));
        allocated = interpreter->fields[n] != NULL;
    }
    return allocated || fail("there is not enough memory for the reference interpreter, which "
                             "needs %.3g GB for this program",
                             interpreter_bytes(program) / 1e9);
}

void interpreter_destroy(interpreter_t *interpreter)
{
    for (int n = 0; interpreter->fields && n < interpreter->program->fields.count; n++)
        free(interpreter->fields[n]);
    if (interpreter->state)
        free(interpreter->state->results);
    arena_free(&interpreter->arena);
    *interpreter = (interpreter_t){0};
}
