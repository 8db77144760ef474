/* What all GPU kernels have around their loops: the signature, the scalar code, and the start and
 * end of reductions. A thread gathers its points' terms in registers, a thread block those of its
 * threads in shared memory, and atomic additions bring these into the total. */
#include "stencils/generator/gpu/gpu.h"

static void write_signature(generator_t *generator, const array_argument_t *arrays)
{
    const kernel_t *kernel = generator->kernel;
    const variant_t *variant = &generator->variant;
    text_t *code = &generator->code;
    text_add(code, "SD_KERNEL(%d, %d, %d) %s(\n    const sd_bounds b", variant->columns,
             variant->threads / variant->columns, variant->occupancy, generator->name);
    for (int n = 0; n < kernel_array_count(kernel); n++)
        text_add(code, ",\n    SD_ARRAY(%s, %s)", arrays[n].pointee, arrays[n].name);
    for (int n = 0; n < kernel->uniforms.count; n++)
        if (!kernel_computes_uniform(kernel, n))
            text_add(code, ",\n    const double uniform%d", n);
    for (int n = 0; n < kernel->scalar_code.given_count; n++)
        text_add(code, ",\n    const double given%d", n);
    EMIT(") {");
    for (int n = 0; n < kernel_array_count(kernel); n++)
        EMIT("SD_LOCATE(%s, %s);", arrays[n].pointee, arrays[n].name);
}

/* Adds a block that computes a value of the scalar code, and uses it in the given form. */
static void write_scalar(generator_t *generator, const char *form, const expr_t *value)
{
    body_t body = {generator, guard_as_store(generator->code.arena, value),
                   .rows = range_make(0, 1, 1), .is_scalar_code = true};
    int lane_axis = generator->lane_axis;
    generator->lane_axis = NO_LANES;
    EMIT("{");
    EMIT(form, body_values(&body)[0]);
    EMIT("}");
    generator->lane_axis = lane_axis;
}

void gpu_open_function(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    const scalar_code_t *scalars = &kernel->scalar_code;
    int count = kernel_array_count(kernel) + 1;
    array_argument_t *arrays = ARENA_NEW(generator->code.arena, array_argument_t, count);
    array_argument_t *next = arrays;
    for (int n = 0; n < kernel->fields.count; n++)
        *next++ = array_argument(generator, n);
    for (int n = 0; n < kernel->reductions.count; n++)
        *next++ = (array_argument_t){"sd_accumulator", FORMAT("total%d", n)};
    *next = (array_argument_t){scalars->finishes ? "double" : "const double", "scalars"};
    write_signature(generator, arrays);

    if (scalars->condition)
        write_scalar(generator, "if (%s == 0) return;", scalars->condition);
    FOR_EACH (store, scalars->prologue) {
        EMIT("double uniform%d;", store->field);
        write_scalar(generator, FORMAT("uniform%d = %%s;", store->field), store->value);
    }
    if (!kernel_reduces(kernel))
        return;
    EMIT("SD_SHARED sd_accumulator shared[%d];", kernel->reductions.count);
    for (int n = 0; n < kernel->reductions.count; n++)
        EMIT("sd_partial partial%d = {{0}, 0};", n);
    EMIT("sd_reduce_begin(shared, %d);", kernel->reductions.count);
}

void gpu_add_term(generator_t *generator, int field, const char *value)
{
    int n = reduction_number(field);
    EMIT("sd_%s_add(&partial%d, &shared[%d], %s);", reduction_name(generator, n), n, n, value);
}

static void write_epilogue(generator_t *generator)
{
    FOR_EACH (store, generator->kernel->scalar_code.epilogue)
        write_scalar(generator, FORMAT("scalars[%d] = %%s;", store->field), store->value);
}

/* The other thread blocks have done all their loads, so this one may change the scalars. */
static void finish_in_last_thread_block(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    EMIT("if (!sd_is_last(shared, total0)) return;");
    for (int n = 0; n < kernel->reductions.count; n++)
        if (!kernel->reductions.items[n].is_continued)
            EMIT("sd_total_take(&shared[%d], total%d);", n, n);
    EMIT("SD_BARRIER();");
    EMIT("if (sd_thread_index() > 0) return;");
    for (int n = 0; n < kernel->reductions.count; n++)
        if (!kernel->reductions.items[n].is_continued)
            EMIT("scalars[%d] = sd_%s_value(&shared[%d]);", kernel->reductions.items[n].scalar,
                 reduction_name(generator, n), n);
    write_epilogue(generator);
}

void gpu_end_reductions(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    if (!kernel_reduces(kernel))
        return;
    close_blocks(generator, 1);
    for (int n = 0; n < kernel->reductions.count; n++)
        EMIT("sd_%s_fold(&partial%d, &shared[%d], sd_thread_index() %% SD_WARP);",
             reduction_name(generator, n), n, n);
    EMIT("SD_BARRIER();");
    for (int n = 0; n < kernel->reductions.count; n++)
        EMIT("sd_accumulator_merge(total%d, &shared[%d], sd_thread_index(), sd_thread_count());", n,
             n);
    if (kernel->scalar_code.finishes)
        finish_in_last_thread_block(generator);
}

launch_t gpu_scalars_alone(generator_t *generator)
{
    gpu_open_function(generator);
    write_epilogue(generator);
    return (launch_t){.threads = {1, 1}, .tile = {1, 1, 1}};
}
