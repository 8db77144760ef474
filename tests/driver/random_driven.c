/* The family `driven`: time blocks with sources, receivers, changing scalars, branches and loops.
 */
#include "tests/driver/random_writer.h"

static const place_t everywhere = {.depth = 1};

/* Points tend to repeat, or to continue a line. */
static void declare_points(writer_t *writer, const char *name, int count)
{
    int index[3] = {0};
    fprintf(writer->declarations, "points %s(size) = ", name);
    for (int n = 0; n < count; n++) {
        int jumps = !n || one_in(writer, 3), along = draw(writer, 4);
        fputs(n ? ", (" : "(", writer->declarations);
        for (int axis = 0; axis < writer->axis_count; axis++) {
            int size = writer->size[axis];
            index[axis] = jumps ? draw(writer, size) : (index[axis] + (axis == along)) % size;
            fprintf(writer->declarations, "%d, ", index[axis]);
        }
        fprintf(writer->declarations, "%d.5)", one_in(writer, 3));
    }
    fputc('\n', writer->declarations);
}

static void write_source(writer_t *writer)
{
    static const char *const amounts[] = {"size * s0", "0.1 * step_number", "s1 + 0.01 * i", "2"};
    int target = draw(writer, 3);
    const char *name = writer->names[target].text, *amount = DRAW_FROM(writer, amounts);
    EMIT(writer, "at shots { %s = 0.9 * %s + %s", name, name, amount);
    if (one_in(writer, 3)) {
        EMIT(writer, " * ");
        write_shifted_name(writer, &everywhere, &writer->names[(target + 1) % 3]);
    }
    EMIT(writer, " }");
}

static void write_record(writer_t *writer)
{
    EMIT(writer, "at " RECORDED_POINTS " { record series%d = size * s1 + ", draw(writer, 2));
    write_shifted_name(writer, &everywhere, &writer->names[draw(writer, 3)]);
    EMIT(writer, " }");
}

static void write_small_region(writer_t *writer)
{
    for (int axis = 0; axis < 2; axis++)
        EMIT(writer, "%s%c[%d]", axis ? ", " : "on ", "ij"[axis], draw(writer, writer->size[axis]));
    EMIT(writer, " { %s = s0 - ", writer->names[draw(writer, 3)].text);
    write_shifted_name(writer, &everywhere, &writer->names[draw(writer, 3)]);
    EMIT(writer, " }");
}

/* The temp's rules are its own. */
static void write_swap_with_temp(writer_t *writer)
{
    static const char *const types[] = {"f64", "f32", "i32"};
    int number = writer->serial++;
    EMIT(writer, "temp t%d: %s; t%d = s0 + 0.5 * ", number, types[writer->names[0].type], number);
    write_shifted_name(writer, &everywhere, &writer->names[0]);
    EMIT(writer, "; swap f0, t%d", number);
}

static void write_part(writer_t *writer, int depth);

static void write_parts(writer_t *writer, int depth)
{
    int names = writer->name_count;
    EMIT(writer, "{");
    for (int count = 1 + draw(writer, 2); count > 0; count--)
        write_part(writer, depth + 1);
    EMIT(writer, "\n    }");
    writer->name_count = names;
}

static void write_part(writer_t *writer, int depth)
{
    static const char *const updates[] = {"s0 = s0 + 0.25", "s1 = squash(s0 - s1)",
                                          "s0 = s1 > 0; s1 = 0.3 - s1", "swap f0, f1"};
    static const char *const tests[] = {"step_number % 3 == 1", "s1 > 0", "s0 < 1",
                                        "step_number > 2"};
    EMIT(writer, "\n    ");
    switch (draw(writer, depth < 2 ? 11 : 8)) {
    case 0: write_source(writer); break;
    case 1: write_record(writer); break;
    case 2: write_small_region(writer); break;
    case 3: write_swap_with_temp(writer); break;
    case 4:
    case 5: EMIT(writer, "%s", DRAW_FROM(writer, updates)); break;
    case 8:
        EMIT(writer, "repeat %d ", 2 + draw(writer, 6));
        write_parts(writer, depth);
        break;
    case 9:
    case 10:
        EMIT(writer, "if %s ", DRAW_FROM(writer, tests));
        write_parts(writer, depth);
        if (one_in(writer, 2)) {
            EMIT(writer, " else ");
            write_parts(writer, depth);
        }
        break;
    default: write_time_block_part(writer); break;
    }
}

void driven_write_step(writer_t *writer)
{
    declare_points(writer, "shots", 1 + draw(writer, 4));
    declare_points(writer, RECORDED_POINTS, 2 + draw(writer, 6));
    if (!(writer->periodic & 1) && one_in(writer, 3))
        fputs("boundary f1: 0.7 on i\n", writer->declarations);

    /* A reduction leaves only the loop to be blocked. */
    bool loops = one_in(writer, 4);
    if (loops)
        EMIT(writer, "\n    s0 = squash(maxval(f2))\n    repeat %d {", 2 + draw(writer, 8));
    int last = 3 + draw(writer, 3), start = draw(writer, last);
    for (int n = 0; n < last; n++) {
        int kind = (start + n) % last;
        EMIT(writer, "\n    ");
        if (kind < 3)
            (kind == 0 ? write_time_block_part : kind == 1 ? write_source : write_record)(writer);
        else
            write_part(writer, loops);
    }
    if (loops)
        EMIT(writer, "\n    }");
    else if (one_in(writer, 4))
        EMIT(writer, "\n    if step_number %% 7 == 2 { s1 = squash(minval(f%d)) }",
             draw(writer, 3));
}
