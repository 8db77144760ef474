/* The CPU's back end for meshes. Vectors lie along the levels of one element, unless those depend
 * on each other. A reuse buffer is a direct-mapped cache of the columns that were computed last. */
#include "stencils/generator/cpu/cpu.h"
#include "stencils/generator/mesh_column.h"

enum { KEPT_COLUMNS = 64 /* of a buffer; a power of two */ };

static void declare_buffers(generator_t *generator, const mesh_reuse_t *reuse)
{
    int levels = reuse->nest.box.along[AXIS_K].end;
    FOR_EACH (buffer, reuse->buffers) {
        const char *name = array_name(generator, buffer->symbol);
        int places = KEPT_COLUMNS + buffer->paths.count;
        EMIT("_Alignas(64) double %s[%d][%d];", name, places, (levels + 14) / 8 * 8);
        EMIT("int %s_holds[%d] = {[0 ... %d] = -2};", name, places, places - 1);
    }
}

static const char *entry_name(const generator_t *generator, const mesh_reuse_buffer_t *buffer,
                              int use)
{
    return FORMAT("%s_entry%d", array_name(generator, buffer->symbol), use);
}

/* An element maps to one entry of a buffer. If another neighbour is in that, it takes a spare
 * one. */
static void fetch_column(generator_t *generator, const mesh_reuse_buffer_t *buffer, int use,
                         box_t box)
{
    const char *name = array_name(generator, buffer->symbol);
    const char *entry = entry_name(generator, buffer, use),
               *place = buffer_place(generator, buffer, use);
    const char *element = element_index(generator, buffer->paths.items[use]);
    EMIT("int %s = %s & %d;", entry, element, KEPT_COLUMNS - 1);
    for (int earlier = 0; earlier < use; earlier++)
        EMIT("if (%s == %s) %s = %d;", entry, entry_name(generator, buffer, earlier), entry,
             KEPT_COLUMNS + use);
    EMIT("double *const %s = %s[%s];", place, name, entry);
    EMIT("if (%s_holds[%s] != %s) {", name, entry, element);
    EMIT("const int i = %s_holds[%s] = %s;", name, entry, element);
    loop_nest_t nest = buffer_nest(generator, buffer, box);
    column_t column = column_of(generator, &nest, 1);
    EMIT("{");
    column_declare(&column);
    open_levels(generator, &nest, "k += SD_LANES");
    body_t body = column_body(&column, &nest);
    EMIT("sd_store_double(&%s[k], %s);", place, body_values(&body)[0]);
    close_blocks(generator, generator->code.depth - 3);
}

/* Elements are numbered so that most neighbours are near, and the columns come in that order. */
static void prefetch_ahead(generator_t *generator, const read_list_t *reads)
{
    FOR_EACH (read, *reads)
        EMIT("__builtin_prefetch(&%s%s, 0, 2);", target_code(generator, (*read)->symbol, 0),
             plus(generator, generator->variant.prefetch_distance *
                                 strides_of(generator, (*read)->symbol)[AXIS_I]));
}

/* Streaming pays for whole cache lines of an array that the kernel does not read. */
static bool is_streamed(const body_t *body, const read_list_t *reads, int field)
{
    const generator_t *generator = body->generator;
    sundog_type type = generator->fields[field].type;
    int64_t edges = strides_of(generator, field)[AXIS_I] | body->levels.begin | body->levels.end;
    return generator->variant.streaming && type != SUNDOG_I32 && !reads_have(reads, field) &&
           edges % (LINE_BYTES / type_size(type)) == 0;
}

static void store_vectors(const body_t *body, const read_list_t *reads, const char **values)
{
    generator_t *generator = body->generator;
    range_t levels = body->levels;
    EMIT("if (k + SD_LANES <= %d) {", levels.end);
    for (int some = 0; some <= 1; some++) {
        for (int n = 0; n < body->stores.count; n++) {
            int field = body->stores.items[n].field;
            const char *call = FORMAT("%s(&%s, %s", element_name(generator, field),
                                      target_code(generator, field, 0), values[n]);
            if (some)
                EMIT("sd_store_some_%s, sd_between(k, 0, %d));", call, levels.end);
            else if (is_streamed(body, reads, field))
                EMIT("sd_stream_%s, %s_held, k);", call, array_name(generator, field));
            else
                EMIT("sd_store_%s);", call);
        }
        EMIT(some ? "}" : "} else {");
    }
}

static void write_vectors(generator_t *generator, const loop_nest_t *nest)
{
    body_t whole = body_of(generator, nest);
    read_list_t reads = body_leading_reads(&whole, 1, false);
    mesh_reuse_t reuse = mesh_reuse_find(generator->code.arena, generator->pool, nest,
                                         generator->variant.reuse_price);
    declare_buffers(generator, &reuse);
    EMIT("for (int i = b.i_begin; i < b.i_end; i++) {");
    column_t column = column_of(generator, &reuse.nest, 1);
    column_add_buffers(&column, &reuse);
    column_declare(&column);
    FOR_EACH (buffer, reuse.buffers)
        for (int use = 0; use < buffer->paths.count; use++)
            fetch_column(generator, buffer, use, nest->box);
    FOR_EACH (store, nest->stores)
        if (is_streamed(&whole, &reads, store->field))
            EMIT("sd_held_%s %s_held;", element_name(generator, store->field),
                 array_name(generator, store->field));
    open_levels(generator, nest, "k += SD_LANES");
    body_t body = column_body(&column, &reuse.nest);
    const char **values = body_values(&body);
    if (generator->variant.prefetch_distance)
        prefetch_ahead(generator, &reads);
    store_vectors(&body, &reads, values);
    close_blocks(generator, generator->code.depth - 2);
    if (generator->variant.streaming)
        EMIT("sd_stream_end();");
}

static void write_scalars(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    generator->lane_axis = NO_LANES;
    if (kernel_reduces(kernel)) {
        EMIT("double row[%d];", SD_ROW_LIMIT);
        EMIT("int count = 0;");
    }
    EMIT("for (int i = b.i_begin; i < b.i_end; i++) {");
    column_t column = column_of(generator, kernel->nests.items, kernel->nests.count);
    column_declare(&column);
    FOR_EACH (nest, kernel->nests) {
        open_levels(generator, nest, "k += 1");
        body_t body = column_body(&column, nest);
        const char **values = body_values(&body);
        if (kernel_reduces(kernel)) {
            EMIT("row[count++] = %s;", values[0]);
            EMIT("if (count == %d) sd_%s_row(total0, row, count), count = 0;", SD_ROW_LIMIT,
                 reduction_name(generator, 0));
        } else {
            FOR_EACH (store, nest->stores)
                EMIT("%s = %s;", target_code(generator, store->field, 0), *values++);
        }
        EMIT("}");
    }
    EMIT("}");
    if (kernel_reduces(kernel))
        EMIT("sd_%s_row(total0, row, count);", reduction_name(generator, 0));
}

launch_t cpu_mesh_loops(generator_t *generator)
{
    cpu_open_function(generator, false);
    if (levels_are_parallel(generator->kernel))
        write_vectors(generator, generator->kernel->nests.items);
    else
        write_scalars(generator);
    return (launch_t){0};
}
