/* Reductions in a CPU's innermost loop. The loop stores their terms in small buffers, as it stores
 * any other value. It takes a row in chunks, and after each the buffers go into the accumulators.
 */
#include "stencils/generator/cpu/cpu.h"

enum {
    CHUNK = 512,           /* points; the buffers should stay in the L1 cache */
    MARGIN = ROW_ALIGNMENT /* for the lanes that a row's edges have to spare */
};

/* Visits the loop's stores to reductions, in each of its rows. */
#define FOR_EACH_TERM(store, row, loop)                                                            \
    for (int row = 0; row < (loop)->body.rows.end; row++)                                          \
        FOR_EACH (store, (loop)->body.stores)                                                      \
            if (store->field < 0)

const char *terms_code(const generator_t *generator, int field, int row, const char *column)
{
    return FORMAT("%s[%d][%s - chunk + %d]", array_name(generator, field), row, column, MARGIN);
}

void terms_open_chunks(const row_loop_t *loop, const char *first, const char *end)
{
    generator_t *generator = loop->body.generator;
    FOR_EACH (store, loop->body.stores)
        if (store->field < 0)
            EMIT("_Alignas(64) double %s[%d][%d];", array_name(generator, store->field),
                 loop->body.rows.end, CHUNK + 2 * MARGIN);
    EMIT("const int row_first = %s, row_end = %s;", first, end);
    EMIT("for (int chunk = sd_align(&b, row_first, %d); chunk < row_end; chunk += %d) {",
         ROW_ALIGNMENT, CHUNK);
    EMIT("const int chunk_first = sd_greater(chunk, row_first), "
         "chunk_end = sd_lesser(chunk + %d, row_end);",
         CHUNK);
}

void terms_add(generator_t *generator, int field, const char *first, const char *count)
{
    int n = reduction_number(field);
    EMIT("sd_%s_row(total%d, &%s, %s);", reduction_name(generator, n), n, first, count);
}

void terms_end_chunk(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    FOR_EACH_TERM (store, row, loop)
        terms_add(generator, store->field, terms_code(generator, store->field, row, "chunk_first"),
                  "chunk_end - chunk_first");
}

void terms_leave_out_line(const row_loop_t *loop)
{
    generator_t *generator = loop->body.generator;
    FOR_EACH_TERM (store, row, loop) {
        reduction_t kind = generator->kernel->reductions.items[reduction_number(store->field)].kind;
        EMIT("for (int i = line; i < line + LINE; i++) %s = %s;",
             terms_code(generator, store->field, row, "i"),
             real_literal(generator, reduction_of_nothing(kind), false));
    }
}
