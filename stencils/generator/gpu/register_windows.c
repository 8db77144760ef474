#include "stencils/generator/gpu/register_windows.h"

static slide_t *find_slide(const slide_list_t *slides, const expr_t *read)
{
    FOR_EACH (slide, *slides)
        if (!read->fixed_level && slide->read.symbol == read->symbol &&
            slide->read.offset[AXIS_I] == read->offset[AXIS_I] &&
            slide->read.offset[AXIS_J] == read->offset[AXIS_J])
            return slide;
    return NULL;
}

/* The work of the cache that a register saves. A warp's load takes two lines, or three if it is
 * shifted along i. */
static double worth(const slide_t *slide)
{
    return (slide->read_count - 1) * (slide->read.offset[AXIS_I] ? 3.0 : 2.0) / slide->length;
}

slide_list_t slides_find(generator_t *generator)
{
    arena_t *arena = generator->code.arena;
    slide_list_t columns = {0}, chosen = {0};
    dag_t dag = nest_dag(generator, kernel_main_nest(generator->kernel));
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || read->axes != AXES_ALL)
            continue;
        if (!find_slide(&columns, read))
            LIST_PUSH(arena, columns, {*read, 1, 0});
        slide_t *column = find_slide(&columns, read);
        int *lowest = &column->read.offset[AXIS_K];
        int end = max_int(*lowest + column->length, read->offset[AXIS_K] + 1);
        *lowest = min_int(*lowest, read->offset[AXIS_K]);
        column->length = end - *lowest;
        column->read_count++;
    }
    for (int room = generator->variant.window;;) {
        slide_t *best = NULL;
        FOR_EACH (column, columns)
            if (column->length <= room && worth(column) >= 1 &&
                (!best || worth(column) > worth(best)))
                best = column;
        if (!best)
            return chosen;
        LIST_PUSH(arena, chosen, *best);
        room -= best->length;
        best->read_count = 0;
    }
}

/* Loads the value at `from` in the window's span into the place `to`. */
static void load(generator_t *generator, const slide_list_t *slides, const slide_t *slide, int from,
                 int to)
{
    expr_t read = slide->read;
    read.offset[AXIS_K] += from;
    EMIT("window%d[%d] = %s;", (int)(slide - slides->items), to,
         element_code(generator, &read, generator->kernel->box.along[AXIS_K]));
}

static void open_loads(generator_t *generator, const slide_list_t *slides)
{
    EMIT("{");
    EMIT("const int j = first;");
    grid_declare_positions(generator, &(int_list_t){(int[]){slides->items->read.symbol}, 1, 1});
}

void slides_fill(generator_t *generator, const slide_list_t *slides)
{
    if (!slides->count)
        return;
    FOR_EACH (slide, *slides)
        EMIT("%s window%d[%d];", element_name(generator, slide->read.symbol),
             (int)(slide - slides->items), slide->length);
    open_loads(generator, slides);
    FOR_EACH (slide, *slides)
        for (int n = 1; n < slide->length; n++)
            load(generator, slides, slide, n - 1, n);
    EMIT("}");
}

void slides_advance(generator_t *generator, const slide_list_t *slides)
{
    if (!slides->count)
        return;
    open_loads(generator, slides);
    FOR_EACH (slide, *slides) {
        int number = (int)(slide - slides->items), last = slide->length - 1;
        EMIT("SD_UNROLL for (int n = 0; n < %d; n++) window%d[n] = window%d[n + 1];", last, number,
             number);
        load(generator, slides, slide, last, last);
    }
    EMIT("}");
}

const char *slides_value(const generator_t *generator, const slide_list_t *slides,
                         const expr_t *read)
{
    const slide_t *slide = find_slide(slides, read);
    int place = slide ? read->offset[AXIS_K] - slide->read.offset[AXIS_K] : -1;
    return slide && place >= 0 && place < slide->length
               ? FORMAT("window%d[%d]", (int)(slide - slides->items), place)
               : NULL;
}
