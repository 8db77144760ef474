/* The outline of a random program: its grid, fields, rules, sections and reports. */
#include "tests/driver/random_program.h"

#include <string.h>

#include "tests/driver/common.h"
#include "tests/driver/random_writer.h"

const char *family_name(random_family_t family)
{
    static const char *const names[FAMILY_COUNT] = {
        "general", "time_blocks", "reuse",      "chains",  "steady",  "sweeps",
        "masks",   "speculation", "components", "lookups", "columns", "grids",
        "solvers", "spellings",   "generic",    "driven"};
    return names[family];
}

bool series_read(const char *text, series_t *series)
{
    *series = (series_t){FAMILY_GENERAL, 0, 1};
    for (random_family_t family = 0; family < FAMILY_COUNT; family++) {
        size_t length = strlen(family_name(family));
        if (strncmp(text, family_name(family), length) == 0 && text[length] == ':') {
            series->family = family;
            text += length + 1;
            break;
        }
    }
    char *end;
    long first = strtol(text, &end, 10), count = *end == ':' ? strtol(end + 1, &end, 10) : 1;
    series->first = (int)first;
    series->count = (int)count;
    return end != text && !*end && first >= 0 && first < 1 << 30 && count > 0 && count < 1 << 30;
}

/* Mostly tiny, so that blocks are thinner than halos. Some grids have one long axis: rows long
 * enough for vectors and aligned arrays, or more rows or levels than a kernel takes at once. */
static void draw_sizes(writer_t *writer)
{
    static const int sizes[3][8] = {
        {1, 2, 5, 7, 9, 13, 19, 37}, {1, 2, 3, 5, 6, 7, 9, 11}, {1, 2, 3, 4, 5, 5, 6, 7}};
    writer->size[AXIS_K] = 1;
    for (int axis = 0; axis < writer->axis_count; axis++)
        writer->size[axis] = DRAW_FROM(writer, sizes[axis]);
    if (one_in(writer, 4)) {
        writer->size[0] = 70 + draw(writer, 231);
    } else if (one_in(writer, 5)) {
        int axis = 1 + draw(writer, writer->axis_count - 1);
        writer->size[axis] = 16 + draw(writer, 55);
    }
}

static void write_grid(writer_t *writer)
{
    writer->axis_count = one_in(writer, 3) && writer->family != FAMILY_SWEEPS ? 2 : 3;
    writer->axes = (1U << writer->axis_count) - 1;
    (writer->family ? family_draw_sizes : draw_sizes)(writer);
    for (int axis = 0; axis < writer->axis_count; axis++)
        EMIT(writer, "%s%d", axis ? ", " : "grid ", writer->size[axis]);
    for (int axis = 0; axis < writer->axis_count; axis++) {
        if (one_in(writer, axis == AXIS_K ? 6 : 2)) {
            EMIT(writer, "%s%c", writer->periodic ? ", " : "\nperiodic ", "ijk"[axis]);
            writer->periodic |= 1U << axis;
        }
    }
    EMIT(writer, "\n");
}

/* No rule, or one for every edge and then others for some axes and sides. */
static void write_rules(writer_t *writer, name_t *field, int indent)
{
    static const char *const rules[] = {"0", "1.3", "clamp", "mirror", "-mirror"};
    static const char *const sides[] = {"", "", "[0]", "[-1]"};
    unsigned edged = field->reads.axes & ~writer->periodic;
    bool bare = one_in(writer, 6) && (!writer->family || writer->family == FAMILY_TIME_BLOCKS);
    if (edged && !bare)
        EMIT(writer, "\n%*sboundary %s: %s", indent, "", field->text, DRAW_FROM(writer, rules));
    for (int axis = 0; axis < 3; axis++) {
        bool has_edges = edged & 1U << axis;
        int *extent = field->reads.extent[axis];
        extent[0] = extent[1] = has_edges && bare ? 0 : -ANY_DISTANCE;
        while (has_edges && !bare && one_in(writer, 2)) {
            const char *side = DRAW_FROM(writer, sides);
            EMIT(writer, "\n%*sboundary %s: %s on %c%s", indent, "", field->text,
                 DRAW_FROM(writer, rules), "ijk"[axis], side);
        }
    }
}

const name_t *write_declaration(writer_t *writer, const char *keyword, unsigned axes, int indent)
{
    static const char *const types[] = {"f64", "f32", "i32"};
    name_t *field = &writer->names[writer->name_count];
    *field = (name_t){.reads = {.axes = axes, .fields = 1U << writer->name_count++}};
    field->type = one_in(writer, 8) ? 2 : writer->mostly_f32 != one_in(writer, 6);
    snprintf(field->text, sizeof field->text, "%c%d", keyword[0], writer->serial++);

    EMIT(writer, "%s %s", keyword, field->text);
    for (int axis = 0, written = 0; axis < 3 && axes != writer->axes; axis++) {
        if (axes & 1U << axis)
            EMIT(writer, "%s%c", written++ ? ", " : "[", "ijk"[axis]);
    }
    EMIT(writer, "%s: %s", axes != writer->axes ? "]" : "", types[field->type]);
    write_rules(writer, field, indent);
    return field;
}

static void write_fields(writer_t *writer)
{
    writer->mostly_f32 = one_in(writer, 4);
    int whole = (writer->family ? 3 : 2) + draw(writer, 3);
    writer->field_count = whole + draw(writer, 4);
    uint64_t start = writer->state;
    for (int n = 0; n < writer->field_count; n++) {
        unsigned axes = n < whole           ? writer->axes
                        : one_in(writer, 3) ? AXES_IJ
                                            : 1U + draw(writer, (int)writer->axes - 1);
        /* From the same draws, the second field is the twin of the first, and fit for a swap. */
        if (n == 1 && writer->family)
            writer->state = start;
        write_declaration(writer, "field", axes, 0);
        EMIT(writer, "\n");
    }
}

/* Neighbours start with different values, so that a read of the wrong one shows. */
static void write_first_values(writer_t *writer)
{
    EMIT(writer, "\nstage fill {\n");
    for (int n = 0; n < writer->field_count; n++) {
        EMIT(writer, "    %s = fold(%d", writer->names[n].text, n);
        for (int axis = 0; axis < 3; axis++) {
            if (writer->names[n].reads.axes & 1U << axis)
                EMIT(writer, " + %d.%03d * %c", 1 + axis, draw(writer, 1000), "ijk"[axis]);
        }
        EMIT(writer, ")\n");
    }
    EMIT(writer, "}\n");
}

static void write_sections(writer_t *writer)
{
    place_t everywhere = {0};
    writer->statements_left = 3;
    EMIT(writer, "\ninit { fill; repeat 1 ");
    write_block(writer, everywhere, draw(writer, 3));
    writer->statements_left = 20;
    EMIT(writer, " }\n\nstep ");
    write_block(writer, everywhere, 4 + draw(writer, 5));

    /* The slices come last in a report, so its expression is written for the whole grid. */
    EMIT(writer, "\n\nreport s0 = s0\nreport s1 = s1\nreport part = ");
    write_reduction(writer, &everywhere);
    EMIT(writer, " ");
    write_region(writer, &everywhere);
    EMIT(writer, "\n");
}

char *random_program(random_family_t family, int seed, int attempt, test_case_t *test)
{
    char *text, *sections;
    size_t text_length, sections_length;
    writer_t writer = {.state = ((uint64_t)family << 40) + (uint64_t)seed * MOST_ATTEMPTS + attempt,
                       .family = family};
    writer.out = writer.declarations = allocated(open_memstream(&text, &text_length));
    test->steps = 1 + draw(&writer, 5);
    test->records = family == FAMILY_DRIVEN;
    if (family == FAMILY_TIME_BLOCKS || family == FAMILY_DRIVEN) {
        test->steps_per_pass = one_in(&writer, 8) ? 8 : 2 + draw(&writer, 3);
        test->steps += 2 * test->steps_per_pass;
        EMIT(&writer, "# steps-per-pass %d\n", test->steps_per_pass);
    }
    EMIT(&writer, "# steps %d\n", test->steps);
    if (family >= FAMILY_COMPONENTS && family != FAMILY_DRIVEN) {
        (family == FAMILY_SPELLINGS ? spellings_write_program
         : family == FAMILY_SOLVERS ? solvers_write_program
         : family == FAMILY_GRIDS   ? grids_write_program
                                    : extra_dims_write_program)(&writer, test);
        fclose(writer.out);
        return text;
    }
    write_grid(&writer);
    write_fields(&writer);
    EMIT(&writer, "param p = 1.7\n"
                  "scalar s0 = 0.3, s1 = -p\n"
                  "func fold(x) = x %% 7.31 - 3\n"
                  "func squash(x) = 4 * x / (2 + abs(x))\n"
                  "func difference(w, x) = w[x+1] - w[x-1]\n");
    write_first_values(&writer);

    writer.out = allocated(open_memstream(&sections, &sections_length));
    if (family) {
        EMIT(&writer, "\ninit { fill%s }\n\nstep {", family == FAMILY_SPECULATION ? "; mark" : "");
        family_write_step(&writer);
        EMIT(&writer, "\n}\n");
    } else {
        write_sections(&writer);
    }
    fclose(writer.out);
    fputs(sections, writer.declarations);
    free(sections);
    fclose(writer.declarations);
    return text;
}

char *random_program_resizable(char *text)
{
    const char *sizes = strstr(text, "\ngrid ") + strlen("\ngrid ");
    char *rest, *resizable = NULL;
    long along_i = strtol(sizes, &rest, 10), along_j = strtol(rest + 1, &rest, 10);
    int length =
        asprintf(&resizable, "%.*s%ld + wider, %ld + longer%s\nparam wider = 30, longer = 30\n",
                 (int)(sizes - text), text, 3 * along_i, 3 * along_j, rest);
    free(text);
    return allocated(length < 0 ? NULL : resizable);
}
