/* The steps of the families that reach optimisations. Each is one or two kernels, as every variant
 * of those is compiled. Fields 0 to 2 have all the axes, and 0 and 1 are twins. Except in the
 * family time_blocks, every field has rules, so that any shift is allowed. */
#include "tests/driver/random_writer.h"

static const place_t everywhere = {.depth = 1};

/* Rows of 64 points and more are aligned and can be streamed, and the longest are several strips. A
 * GPU's thread takes up to 32 rows, or 32 levels. */
void family_draw_sizes(writer_t *writer)
{
    static const int shapes[][3][2] = {
        {{5, 40}, {3, 14}, {2, 6}},    {{64, 150}, {5, 20}, {2, 5}},
        {{64, 150}, {5, 20}, {2, 5}},  {{30, 70}, {38, 45}, {2, 4}},
        {{20, 70}, {5, 10}, {34, 38}}, {{1030, 1099}, {5, 20}, {2, 3}}};
    static const int columns[][3][2] = {
        {{3, 40}, {1, 5}, {20, 40}}, {{64, 140}, {1, 3}, {20, 40}}, {{515, 560}, {1, 2}, {20, 40}}};
    static const int roomy[3][2] = {{30, 70}, {26, 32}, {5, 6}};
    static const int wide[3][2] = {{300, 340}, {5, 20}, {2, 3}};
    const int(*shape)[2] = writer->family == FAMILY_SWEEPS        ? DRAW_FROM(writer, columns)
                           : writer->family == FAMILY_SPECULATION ? wide
                           : writer->family == FAMILY_CHAINS      ? roomy
                                                                  : DRAW_FROM(writer, shapes);
    writer->size[AXIS_K] = 1;
    for (int axis = 0; axis < (writer->axis_count == 3 ? 3 : 2); axis++)
        writer->size[axis] = shape[axis][0] + draw(writer, shape[axis][1] - shape[axis][0] + 1);
}

/* ---- Parts ---- */

/* Writes a pattern in which '@' is a term, '#' is the name, and '$' is the name at some shift. */
static void write_with(writer_t *writer, const place_t *place, const name_t *name, int depth,
                       const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            write_form(writer, place, writer->axes, depth, "@");
        else if (*pattern == '$')
            write_shifted_name(writer, place, name);
        else if (*pattern == '#')
            EMIT(writer, "%s", name->text);
        else
            EMIT(writer, "%c%s", *pattern, *pattern == '\n' ? "    " : "");
    }
}

static const name_t *draw_whole_field(writer_t *writer)
{
    return &writer->names[draw(writer, 3)];
}

/* Starts a line with a block, which now and then has a region. */
static place_t open_block(writer_t *writer, place_t place, int rarity)
{
    EMIT(writer, "\n    ");
    if (one_in(writer, rarity))
        write_region(writer, &place);
    else
        EMIT(writer, "on i[:]");
    EMIT(writer, " { ");
    return place;
}

/* `# = ...` in a block, perhaps under a mask. */
static void write_update(writer_t *writer, const name_t *target, const name_t *source,
                         const char *pattern)
{
    place_t place = open_block(writer, everywhere, 3);
    bool masked = one_in(writer, 6);
    if (masked)
        write_form(writer, &place, writer->axes, 0, "if @ > @ + 0 * i { ");
    EMIT(writer, "%s = ", target->text);
    write_with(writer, &place, source, 0, pattern);
    EMIT(writer, masked ? " } }" : " }");
}

/* Declares a temp, which stays out of scope until `reveal`. */
static name_t declare_temp(writer_t *writer)
{
    EMIT(writer, "\n    ");
    name_t temp = *write_declaration(writer, "temp", writer->axes, 4);
    writer->name_count--;
    return temp;
}

static const name_t *reveal(writer_t *writer, name_t name)
{
    name.reads.fields |= name.is_let ? 0 : 1U << writer->name_count;
    writer->names[writer->name_count] = name;
    return &writer->names[writer->name_count++];
}

/* Writes `let NAME = `, for a let that may be read at any shift. */
static name_t open_let(writer_t *writer, unsigned axes)
{
    name_t let = {.is_let = true, .reads.axes = axes};
    for (int axis = 0; axis < 3; axis++)
        let.reads.extent[axis][0] = let.reads.extent[axis][1] = -ANY_DISTANCE;
    snprintf(let.text, sizeof let.text, "x%d", writer->serial++);
    EMIT(writer, "\n    let %s = ", let.text);
    return let;
}

/* ---- Time blocks ---- */

static void write_leapfrog(writer_t *writer)
{
    int first = draw(writer, 3);
    const name_t *now = &writer->names[first], *old = &writer->names[(first + 1) % 3];
    name_t next = declare_temp(writer);
    EMIT(writer, "\n    %s = 0.3 * %s + ", next.text, old->text);
    write_with(writer, &everywhere, now, 0, "0.3 * ($ - $)");
    EMIT(writer, "\n    %s = %s; %s = %s", old->text, now->text, now->text, next.text);
}

void write_time_block_part(writer_t *writer)
{
    static const char *const patterns[] = {
        "0.4 * ($ - $) + 0.1",          "0.5 * $ + 0.3 * @", "squash($ + @)", "$",
        "0.9 * $ + 0.01 * step_number", "0.3 * (@ - $ + #)"};
    const char *pattern = DRAW_FROM(writer, patterns);
    const name_t *target = draw_whole_field(writer), *source = draw_whole_field(writer);
    int kind = draw(writer, 8);
    if (kind < 2) {
        write_update(writer, &writer->names[1], &writer->names[0], pattern);
        EMIT(writer, "\n    swap f0, f1");
    } else if (kind < 4) {
        write_leapfrog(writer);
    } else if (kind == 4) {
        name_t temp = declare_temp(writer);
        write_with(writer, &everywhere, &temp, 0, "\n# = 0.5 * @ - 0.2 * @");
        write_update(writer, target, reveal(writer, temp), pattern);
    } else {
        write_update(writer, target, source, pattern);
    }
}

static void write_time_blocks(writer_t *writer)
{
    for (int parts = one_in(writer, 2) ? 1 : 2 + one_in(writer, 3); parts > 0; parts--)
        write_time_block_part(writer);
}

/* ---- Reuse and chains ---- */

/* A let, or a temp with its own rules, from the link before. */
static const name_t *write_link(writer_t *writer, const name_t *before, const char *pattern,
                                bool stored)
{
    name_t link = stored ? declare_temp(writer) : open_let(writer, writer->axes);
    if (stored)
        EMIT(writer, "\n    %s = ", link.text);
    write_with(writer, &everywhere, before, 0, pattern);
    return reveal(writer, link);
}

static void write_reuse(writer_t *writer)
{
    static const char *const patterns[] = {
        "squash(#[i+1] - #[j-1] + @)",  "squash(#[i-1] + #[i+1] - $)", "squash(#[j+1] - #) * @",
        "(#[j+2] > # ? $ : squash(@))", "#[i-2, j+1] / (1 + #^2)",     "squash($ - $)"};
    const name_t *link = draw_whole_field(writer);
    for (int links = 1 + draw(writer, 3); links > 0; links--) {
        const char *pattern = DRAW_FROM(writer, patterns);
        link = write_link(writer, link, pattern, one_in(writer, 5));
    }
    write_update(writer, draw_whole_field(writer), link, "squash(#[i-1] - #[j+1] + $ - #)");
    if (one_in(writer, 3))
        write_update(writer, draw_whole_field(writer), link, "0.3 * ($ - @)");
}

/* The links are stored only where they lie within the grid. */
static void write_chains(writer_t *writer)
{
    const name_t *link = draw_whole_field(writer);
    int links = 7 + draw(writer, 3);
    for (int n = 0; n < links; n++)
        link = write_link(writer, link,
                          one_in(writer, 4) ? "0.2 * (#[i-1] + #[i+1] - #[j-1] + #[j+1] + $)"
                                            : "0.2 * (#[i-1] + #[i+1] + #[j-1] - #[j+1] + #)",
                          false);
    EMIT(writer, "\n    ");
    for (int axis = 0; axis < writer->axis_count; axis++) {
        int margin = writer->periodic & 1U << axis ? 0 : axis == AXIS_K ? 2 : links + 2;
        EMIT(writer, "%s%c[%d:%d]", axis ? ", " : "on ", "ijk"[axis], margin,
             writer -> size[axis] - margin);
    }
    EMIT(writer, " { %s = squash(%s) }", draw_whole_field(writer)->text, link->text);
}

/* ---- Steady terms ---- */

static const name_t *write_steady_let(writer_t *writer)
{
    static const char *const patterns[] = {
        "sqrt(abs(@)) / (1 + sqrt(2 + @^2))", "squash(squash(@) + squash(@ - 0.1))", "(@ % 2.3)",
        "(squash(@) / (3 + @^2) > squash(@))", "exp(-abs(@ - @))"};
    place_t place = everywhere;
    place.changing = 3;
    unsigned axes = one_in(writer, 2) ? writer->axes : 1U + draw(writer, (int)writer->axes);
    name_t let = open_let(writer, axes);
    write_form(writer, &place, axes, 1, DRAW_FROM(writer, patterns));
    return reveal(writer, let);
}

static void write_steady(writer_t *writer)
{
    for (int lets = 1 + draw(writer, 2); lets > 0; lets--) {
        const name_t *let = write_steady_let(writer);
        int kind = draw(writer, 6);
        if (kind < 2 && writer->axis_count == 3) {
            place_t place = open_block(writer, everywhere, 3);
            write_with(writer, &place, let, 0,
                       kind ? "forward { f0 = squash(f0[k-1] * $ + f1) - $ } }"
                            : "backward { if $ > f1 { f1 = squash(f1[k+1] + $) } } }");
        } else if (kind == 2) {
            place_t place = open_block(writer, everywhere, 2);
            write_with(writer, &place, let, 0, "s0 = squash(sum(f0 * $)) }\nf1 = 0.5 * f1 + s0");
        } else {
            write_update(writer, &writer->names[draw(writer, 2)], let,
                         "squash(f0 * $ - f1[i+1] * $ + @)");
        }
    }
}

/* ---- Sweeps ---- */

static void write_sweep(writer_t *writer, const name_t *target, bool forward, bool columns)
{
    static const char *const patterns[] = {" / (2 + @^2) + @", " * 0.5 + squash(@)", " / 3 - @",
                                           " * (@ > 0 ? 0.4 : @ / 7) + 0.1"};
    place_t place = everywhere;
    place.in_sweep = true;
    place.swept = columns ? UINT32_MAX << writer->field_count | 3 : target->reads.fields;
    int back = one_in(writer, 4) ? 2 : 1;
    EMIT(writer,
         forward ? "\n    forward {\n    on k[:%d] { " : "\n    backward {\n    on k[-%d:] { ",
         back);
    write_with(writer, &place, target, 0, "# = @ }\n");
    EMIT(writer, forward ? "on k[%d:] { %s = %s[k-%d]" : "on k[:-%d] { %s = %s[k+%d]", back,
         target->text, target->text, back);
    const char *pattern = DRAW_FROM(writer, patterns);
    write_with(writer, &place, target, draw(writer, 2), pattern);
    EMIT(writer, " }");
}

/* As a tridiagonal solver does: temporaries one way, and then a field the other way. */
static void write_sweeps(writer_t *writer)
{
    bool forward = one_in(writer, 2);
    const name_t *temp = &writer->names[2];
    bool columns = !one_in(writer, 4);
    for (int temps = draw(writer, 3); temps > 0; temps--) {
        name_t next = declare_temp(writer);
        write_sweep(writer, &next, forward, columns);
        EMIT(writer, "\n    }");
        temp = reveal(writer, next);
        forward = one_in(writer, 4) == forward;
    }
    write_sweep(writer, &writer->names[0], forward, columns);
    place_t place = everywhere;
    place.in_sweep = true;
    place.swept = UINT32_MAX << writer->field_count | 3;
    place = open_block(writer, place, 3);
    write_with(writer, &place, temp, 0,
               one_in(writer, 2) ? "f1 = squash($ - f0[k-1]) }\n}" : "f1 = squash($ + @) }\n}");
    if (one_in(writer, 2))
        EMIT(writer, "\n    f0 = squash(f0)");
}

/* ---- Masks ---- */

/* Conditions on the indices hold for whole vectors and warps; the others for scattered points. */
static void write_masks(writer_t *writer)
{
    static const char *const conditions[] = {"i + 3 * j > 20 + step_number",
                                             "j > 2",
                                             "@ > 2.5",
                                             "i > 9 && @ > -2.9",
                                             "@ > @ + 0 * j",
                                             "i < 17"};
    static const char *const sides[] = {"squash(squash(@) - squash(@))",
                                        "@",
                                        "#",
                                        "$",
                                        "(i > 12 ? squash(@) / (1 + squash(@)^2) : @)",
                                        "(s0 > @ ? $ : sqrt(1 + squash(@)^2))"};
    for (int count = 1 + draw(writer, 2); count > 0; count--) {
        place_t place = open_block(writer, everywhere, 4);
        const name_t *target = draw_whole_field(writer), *source = draw_whole_field(writer);
        for (int branches = 1 + draw(writer, 3); branches > 0; branches--) {
            EMIT(writer, "if ");
            write_with(writer, &place, source, 0, DRAW_FROM(writer, conditions));
            EMIT(writer, " { %s = ", target->text);
            write_with(writer, &place, source, 0, DRAW_FROM(writer, sides));
            EMIT(writer, branches > 1 ? " } else " : " } }");
        }
    }
}

/* ---- Speculation ---- */

/* The marks differ only in the first and last columns, which the planner does not sample. So it
 * speculates, and those points take the fallback path. */
static void write_speculation(writer_t *writer)
{
    static const char *const conditions[] = {
        "marks == 1", "marks[j+1] != 1", "marks[i-1] + marks > 2",
        "min(marks[i+1], marks[j-1]) >= 1 && marks[i-1] * marks[j+1] == marks"};
    static const char *const sides[] = {"squash($ - @)", "$", "0.3 * (#[i+1] - #[j-1])",
                                        "0.1 * step_number"};
    fprintf(writer->declarations, "\nfield marks%s: i32\n", one_in(writer, 2) ? "[i, j]" : "");
    for (int axis = 0; axis < 2; axis++)
        if (!(writer->periodic & 1U << axis))
            fprintf(writer->declarations, "boundary marks: clamp on %c\n", "ij"[axis]);
    fprintf(
        writer->declarations,
        "stage mark { marks = 1; on i[%d], j[1:] { marks = 0 }; on i[-1], j[:3] { marks = 2 } }\n",
        draw(writer, 2));
    for (int count = 1 + draw(writer, 3); count > 0; count--) {
        place_t place = open_block(writer, everywhere, 6);
        const name_t *target = draw_whole_field(writer), *source = draw_whole_field(writer);
        for (int branches = 1 + draw(writer, 2); branches > 0; branches--) {
            EMIT(writer, "if %s { %s = ", DRAW_FROM(writer, conditions), target->text);
            write_with(writer, &place, source, 0, DRAW_FROM(writer, sides));
            EMIT(writer, branches > 1 ? " } else " : " } }");
        }
    }
}

void family_write_step(writer_t *writer)
{
    static void (*const steps[FAMILY_COUNT])(writer_t *) = {
        [FAMILY_TIME_BLOCKS] = write_time_blocks, [FAMILY_REUSE] = write_reuse,
        [FAMILY_CHAINS] = write_chains,           [FAMILY_STEADY] = write_steady,
        [FAMILY_SWEEPS] = write_sweeps,           [FAMILY_MASKS] = write_masks,
        [FAMILY_SPECULATION] = write_speculation, [FAMILY_DRIVEN] = driven_write_step};
    steps[writer->family](writer);
}
