/* Random programs on staggered and global grids. Every field has a rule at every edge, so any read
 * is allowed anywhere, and the shifts are often longer than the tiny axes. */
#include "tests/driver/random_writer.h"

enum { FIELDS = 5, AXES_IJK = 7 };

/* f0 to f4 have all the axes, and f0 and f1 are twins. Each of the lines `edge0` to `edge2` lacks
 * that axis, and can stand in its rules. */
typedef struct grids {
    writer_t *writer;
    int temps;
} grids_t;

/* ---- Declarations ---- */

static void write_axes(writer_t *writer, unsigned axes, unsigned faces)
{
    for (int axis = 0, written = 0; axis < writer->axis_count; axis++)
        if (axes & 1U << axis)
            EMIT(writer, "%s%s%c", written++ ? ", " : "[", faces & 1U << axis ? "face " : "",
                 "ijk"[axis]);
    EMIT(writer, "]");
}

static void write_seam(writer_t *writer, const char *name, const char *side)
{
    bool round = writer->periodic & 1;
    const char *sign = one_in(writer, 2) ? "-" : "";
    int choice = draw(writer, 3);
    const char *seam = round && choice == 0 && writer->size[0] % 2 == 0 ? "pole"
                       : round && choice == 1 && writer->size[1] > 1    ? "cell_fold"
                                                                        : "fold";
    EMIT(writer, "boundary %s: %s%s on j%s\n", name, sign, seam, side);
}

/* A rule along k that varies in the horizontal cannot follow a seam. */
static void write_rules(writer_t *writer, const char *name, unsigned axes)
{
    static const char *const rules[] = {"1.5", "clamp", "mirror", "-mirror", "gain * 3"};
    static const char *const sides[] = {"[0]", "[-1]"};
    bool seams = false;
    for (int axis = 0; axis < writer->axis_count; axis++) {
        for (int side = 0; side < 2 && axes & ~writer->periodic & 1U << axis; side++) {
            if (axis == 1 && one_in(writer, 2)) {
                write_seam(writer, name, sides[side]);
                seams = true;
                continue;
            }
            EMIT(writer, "boundary %s: ", name);
            if (axes == writer->axes && !(seams && axis == AXIS_K) && one_in(writer, 4))
                EMIT(writer, "gain * edge%d + %c", axis, "ijk"[axis]);
            else
                EMIT(writer, "%s", rules[draw(writer, axes == writer->axes ? 5 : 4)]);
            EMIT(writer, " on %c%s\n", "ijk"[axis], sides[side]);
        }
    }
}

static void write_grid(writer_t *writer)
{
    static const int sizes[3][6] = {{1, 2, 4, 6, 9, 70}, {1, 2, 3, 5, 8, 18}, {1, 2, 3, 3, 4, 5}};
    writer->axis_count = 2 + draw(writer, 2);
    writer->axes = (1U << writer->axis_count) - 1;
    for (int axis = 0; axis < writer->axis_count; axis++) {
        writer->size[axis] = DRAW_FROM(writer, sizes[axis]);
        EMIT(writer, "%s%d", axis ? ", " : "grid ", writer->size[axis]);
    }
    for (int axis = 0; axis < writer->axis_count; axis++) {
        if (one_in(writer, axis ? 6 : 2)) {
            EMIT(writer, "\nperiodic %c", "ijk"[axis]);
            writer->periodic |= 1U << axis;
        }
    }
    EMIT(writer, "\nscalar gain = 0.5, total\nfunc squash(x) = 9 * x / (2 + abs(x))\n");
}

static void write_fields(writer_t *writer)
{
    static const char *const types[] = {"f64", "f64", "f64", "f32", "i32"};
    const char *type = NULL;
    int faces = 0;
    char name[16];
    for (int n = 0; n < FIELDS; n++) {
        faces = n == 1 ? faces : one_in(writer, 3) ? 0 : draw(writer, 8);
        type = n == 1 ? type : DRAW_FROM(writer, types);
        snprintf(name, sizeof(name), "f%d", n);
        EMIT(writer, "field %s", name);
        write_axes(writer, writer->axes, (unsigned)faces);
        EMIT(writer, ": %s\n", type);
        write_rules(writer, name, writer->axes);
    }
    for (int axis = 0; axis < writer->axis_count; axis++) {
        snprintf(name, sizeof(name), "edge%d", axis);
        EMIT(writer, "field %s", name);
        write_axes(writer, writer->axes & ~(1U << axis), (unsigned)draw(writer, 8));
        EMIT(writer, "\n");
        write_rules(writer, name, writer->axes & ~(1U << axis));
    }
}

/* ---- Statements ---- */

static void write_shift(writer_t *writer, unsigned axes)
{
    static const int shifts[] = {-1, -1, -1, 1, 1, 1, -2, 2, 3, -6};
    int written = 0;
    for (int axis = 0; axis < writer->axis_count; axis++)
        if (axes & 1U << axis && one_in(writer, 3))
            EMIT(writer, "%s%c%+d", written++ ? ", " : "[", "ijk"[axis], DRAW_FROM(writer, shifts));
    EMIT(writer, "%s", written ? "]" : "");
}

/* Reads fields from `first` on, and the latest temp or let. */
static void write_value(grids_t *grids, int first)
{
    writer_t *writer = grids->writer;
    EMIT(writer, "squash(0.3");
    for (int terms = 1 + draw(writer, 3); terms > 0; terms--) {
        EMIT(writer, " %c ", one_in(writer, 2) ? '+' : '-');
        if (grids->temps && one_in(writer, 2))
            EMIT(writer, "t%d", grids->temps);
        else
            EMIT(writer, "f%d", first + draw(writer, FIELDS - first));
        write_shift(writer, AXES_IJK);
        if (writer->axis_count == 3 && one_in(writer, 12))
            EMIT(writer, " * f%d[i-1, k=%s]", FIELDS - 1, one_in(writer, 2) ? "-1" : "i - j");
    }
    EMIT(writer, ")");
}

static void write_slices(writer_t *writer)
{
    static const char *const slices[] = {"1:", ":-1", "1:-1", "-1", "0", "::2", "::-2", "-2:"};
    int axis = draw(writer, writer->axis_count);
    EMIT(writer, "on %c[%s]", "ijk"[axis], DRAW_FROM(writer, slices));
}

static void write_assignment(grids_t *grids)
{
    writer_t *writer = grids->writer;
    bool in_region = one_in(writer, 3), masked = one_in(writer, 6);
    if (in_region) {
        write_slices(writer);
        EMIT(writer, " { ");
    }
    if (masked)
        EMIT(writer, "if f%d > 0 { ", draw(writer, FIELDS));
    EMIT(writer, "f%d = ", draw(writer, FIELDS));
    write_value(grids, 0);
    EMIT(writer, "%s%s", masked ? " }" : "", in_region ? " }" : "");
}

static void write_temp(grids_t *grids)
{
    writer_t *writer = grids->writer;
    char name[16];
    snprintf(name, sizeof(name), "t%d", grids->temps + 1);
    if (one_in(writer, 2)) {
        EMIT(writer, "let ");
    } else {
        EMIT(writer, "temp %s", name);
        write_axes(writer, writer->axes, (unsigned)draw(writer, 8));
        EMIT(writer, "\n");
        write_rules(writer, name, writer->axes);
    }
    EMIT(writer, "%s = ", name);
    write_value(grids, 0);
    grids->temps++;
}

/* It reads no other column of what it writes. */
static void write_sweep(grids_t *grids)
{
    writer_t *writer = grids->writer;
    grids_t without_lets = *grids;
    without_lets.temps = 0;
    int target = draw(writer, 3);
    EMIT(writer, "%s { f%d = ", one_in(writer, 2) ? "forward" : "backward", target);
    EMIT(writer, "0.5 * f%d[k%+d] + ", target, one_in(writer, 2) ? 1 : -1);
    if (one_in(writer, 2))
        EMIT(writer, "f%d + ", draw(writer, 3));
    write_value(&without_lets, 3);
    if (one_in(writer, 3))
        EMIT(writer, " }; forward { edge2 = squash(edge2 + f%d)", draw(writer, FIELDS));
    EMIT(writer, " }");
}

static void write_total(grids_t *grids)
{
    static const char *const reductions[] = {"sum", "sum", "minval", "maxval"};
    writer_t *writer = grids->writer;
    const char *reduction = DRAW_FROM(writer, reductions);
    write_slices(writer);
    EMIT(writer, " { total = %s(", reduction);
    write_value(grids, 0);
    EMIT(writer, ") }; gain = squash(total) / 9");
}

/* Into a line that lacks the reduced axis, or back into a field. */
static void write_line_reduction(grids_t *grids, int axis)
{
    static const char *const reductions[] = {"sum", "sum", "sum", "minval", "maxval"};
    static const char *const axes[] = {"i", "j", "i, j", "i, k", "k, j", "i, j, k"};
    writer_t *writer = grids->writer;
    bool into_line = axis != AXIS_K && one_in(writer, 2);
    write_slices(writer);
    if (into_line)
        EMIT(writer, " { edge%d = ", axis);
    else
        EMIT(writer, " { f%d = 0.1 * ", draw(writer, FIELDS));
    EMIT(writer, "squash(%s(", DRAW_FROM(writer, reductions));
    if (one_in(writer, 2))
        EMIT(writer, "f%d", draw(writer, FIELDS));
    else
        write_value(grids, 0);
    EMIT(writer, "%s, %s)) }", one_in(writer, 4) ? " * 1e-30^(i % 5 + j % 3)" : "",
         axes[into_line ? axis : draw(writer, writer->axis_count == 3 ? 6 : 3)]);
}

static void write_statement(grids_t *grids)
{
    writer_t *writer = grids->writer;
    int choice = draw(writer, 16), axis = draw(writer, writer->axis_count);
    if (choice < 3)
        write_temp(grids);
    else if (choice < 5 && writer->axis_count == 3)
        write_sweep(grids);
    else if (choice == 5)
        write_total(grids);
    else if (choice == 6)
        EMIT(writer, "swap f0, f1");
    else if (choice == 7)
        EMIT(writer, "on %c[-1] { edge%d = f%d }", "ijk"[axis], axis, draw(writer, FIELDS));
    else if (choice < 10)
        write_line_reduction(grids, axis);
    else
        write_assignment(grids);
    EMIT(writer, "\n");
}

void grids_write_program(writer_t *writer, test_case_t *test)
{
    grids_t grids = {.writer = writer};
    if (one_in(writer, 4)) {
        test->steps_per_pass = 2;
        EMIT(writer, "# steps-per-pass 2\n");
    }
    write_grid(writer);
    write_fields(writer);
    const char *level = writer->axis_count == 3 ? " + 3.1 * k" : "";
    EMIT(writer, "init {\n");
    for (int n = 0; n < FIELDS; n++)
        EMIT(writer, "f%d = (%d + 1.37 * i + 2.71 * j%s) %% 7.3 - 3\n", n, n, level);
    EMIT(writer, "edge0 = 1 + j; edge1 = 2 - i%s\n}\nstep {\n", *level ? "; edge2 = i * j" : "");
    for (int count = 2 + draw(writer, 6); count > 0; count--)
        write_statement(&grids);
    EMIT(writer, "}\n");
}
