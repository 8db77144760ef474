/* Sliding windows in registers. A GPU thread that marches through the levels of a parallel kernel
 * keeps the values of some columns, and loads only the newest of each at every level. */
#include "stencils/generator/gpu/gpu.h"

static window_t *find_window(const window_list_t *windows, const expr_t *read)
{
    FOR_EACH (window, *windows)
        if (!read->fixed_level && window->read.symbol == read->symbol &&
            window->read.offset[AXIS_I] == read->offset[AXIS_I] &&
            window->read.offset[AXIS_J] == read->offset[AXIS_J])
            return window;
    return NULL;
}

/* The work of the cache that a register saves. A warp's load takes two lines, or three if it is
 * shifted along i. */
static double worth(const window_t *window)
{
    return (window->read_count - 1) * (window->read.offset[AXIS_I] ? 3.0 : 2.0) / window->length;
}

window_list_t windows_find(generator_t *generator)
{
    arena_t *arena = generator->code.arena;
    window_list_t columns = {0}, chosen = {0};
    dag_t dag = nest_dag(generator, kernel_main_nest(generator->kernel));
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || read->axes != AXES_ALL)
            continue;
        if (!find_window(&columns, read))
            LIST_PUSH(arena, columns, {*read, 1, 0});
        window_t *column = find_window(&columns, read);
        int *lowest = &column->read.offset[AXIS_K];
        int end = max_int(*lowest + column->length, read->offset[AXIS_K] + 1);
        *lowest = min_int(*lowest, read->offset[AXIS_K]);
        column->length = end - *lowest;
        column->read_count++;
    }
    for (int room = generator->variant.window;;) {
        window_t *best = NULL;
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
static void load(generator_t *generator, const window_list_t *windows, const window_t *window,
                 int from, int to)
{
    expr_t read = window->read;
    read.offset[AXIS_K] += from;
    EMIT("window%d[%d] = %s;", (int)(window - windows->items), to,
         element_code(generator, &read, generator->kernel->box.along[AXIS_K]));
}

static void open_loads(generator_t *generator, const window_list_t *windows)
{
    EMIT("{");
    EMIT("const int j = first;");
    grid_declare_positions(generator, &(int_list_t){(int[]){windows->items->read.symbol}, 1, 1});
}

void windows_fill(generator_t *generator, const window_list_t *windows)
{
    if (!windows->count)
        return;
    FOR_EACH (window, *windows)
        EMIT("%s window%d[%d];", element_name(generator, window->read.symbol),
             (int)(window - windows->items), window->length);
    open_loads(generator, windows);
    FOR_EACH (window, *windows)
        for (int n = 1; n < window->length; n++)
            load(generator, windows, window, n - 1, n);
    EMIT("}");
}

void windows_advance(generator_t *generator, const window_list_t *windows)
{
    if (!windows->count)
        return;
    open_loads(generator, windows);
    FOR_EACH (window, *windows) {
        int number = (int)(window - windows->items), last = window->length - 1;
        EMIT("SD_UNROLL for (int n = 0; n < %d; n++) window%d[n] = window%d[n + 1];", last, number,
             number);
        load(generator, windows, window, last, last);
    }
    EMIT("}");
}

const char *windows_value(const generator_t *generator, const window_list_t *windows,
                          const expr_t *read)
{
    const window_t *window = find_window(windows, read);
    int place = window ? read->offset[AXIS_K] - window->read.offset[AXIS_K] : -1;
    bool held = window && place >= 0 && place < window->length;
    return held ? FORMAT("window%d[%d]", (int)(window - windows->items), place) : NULL;
}
