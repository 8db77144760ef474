#include "stencils/generator/names.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stencils/generator/reuse.h"

static void comment_lines(generator_t *generator, const statement_t *statement, location_t *last)
{
    if (statement->at.source &&
        (statement->at.source != last->source || statement->at.line != last->line)) {
        /* The user's text must not end the comment, nor start another. */
        char *line = FORMAT("%s", location_line(generator->code.arena, statement->at));
        for (char *c = line; *c; c++)
            if ((c[0] == '*' && c[1] == '/') || (c[0] == '/' && c[1] == '*'))
                c[1] = '.';
        EMIT("/* %s, line %d: %s */", statement->stage, statement->at.line, line);
        *last = statement->at;
    }
    FOR_EACH (inner, statement->body)
        comment_lines(generator, inner, last);
}

void add_comment(generator_t *generator)
{
    location_t last = {0};
    text_add(&generator->code, "\n");
    FOR_EACH (statement, generator->kernel->statements)
        comment_lines(generator, *statement, &last);
}

void close_blocks(generator_t *generator, int depth)
{
    while (generator->code.depth > depth)
        EMIT("}");
}

/* The number keeps users' names apart from each other and from the words of C. */
const char *array_name(const generator_t *generator, int field)
{
    if (is_reuse_buffer(field))
        return FORMAT("reuse%d", reuse_number(field));
    if (field < 0)
        return FORMAT("terms%d", reduction_number(field));
    const char *name = generator->fields[field].name;
    const kernel_t *kernel = generator->kernel;
    int number = !kernel->shared ? field
                 : is_column(generator, field)
                     ? kernel->fields.count + list_find(&kernel->columns, field)
                     : list_find(&kernel->fields, field);
    return FORMAT("%.*s_%d", (int)strcspn(name, "["), name, number);
}

const char *element_name(const generator_t *generator, int field)
{
    static const char *const names[] = {
        [SUNDOG_F64] = "double", [SUNDOG_F32] = "float", [SUNDOG_I32] = "int"};
    return names[field < 0 || is_column(generator, field) ? SUNDOG_F64
                                                          : generator->fields[field].type];
}

const char *value_element(const generator_t *generator, int field, const expr_t *value)
{
    return is_reuse_buffer(field) && generator->single_lanes && value->single
               ? "float"
               : element_name(generator, field);
}

array_argument_t array_argument(const generator_t *generator, int place)
{
    int field = generator->kernel->fields.items[place];
    if (field == ARRAY_OF_SAMPLES)
        return (array_argument_t){"double", "samples"};
    if (field == ARRAY_OF_POINTS)
        return (array_argument_t){"const double", "table"};
    const char *form = kernel_stores(generator->kernel, field) ? "%s" : "const %s";
    return (array_argument_t){FORMAT(form, element_name(generator, field)),
                              array_name(generator, field)};
}

const char *reduction_name(const generator_t *generator, int number)
{
    return REDUCTION_NAMES[generator->kernel->reductions.items[number].kind];
}

const char *read_name(const generator_t *generator, const expr_t *read)
{
    text_t name = {.arena = generator->code.arena};
    text_add(&name, "%s%s", array_name(generator, read->symbol),
             expr_is_shifted(read) ? "" : "_here");
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int offset = read->offset[axis];
        if (axis == AXIS_K && read->fixed_level)
            text_add(&name, "_kis%s%d", offset < 0 ? "m" : "", abs(offset));
        else if (offset)
            text_add(&name, "_%c%c%d", axis_letter(axis), offset < 0 ? 'm' : 'p', abs(offset));
    }
    if (read->path)
        text_add(&name, "_at_%s", element_index(generator, read->path));
    return name.data;
}

const char *plus(const generator_t *generator, int64_t offset)
{
    return offset ? FORMAT(" %c %lld", offset < 0 ? '-' : '+', llabs(offset)) : "";
}

const char *real_literal(const generator_t *generator, double value, bool single)
{
    const char *sign = signbit(value) ? "-" : "";
    if (!isfinite(value))
        return FORMAT("(%s%s%s)", single ? "(float)" : "", isnan(value) ? "" : sign,
                      isnan(value) ? "SD_NAN" : "SD_INFINITY");

    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0), host = uselocale(plain);
    const char *digits = FORMAT("%.15g", fabs(value));
    if (strtod(digits, NULL) != fabs(value))
        digits = FORMAT("%.17g", fabs(value));
    freelocale(uselocale(host));
    return FORMAT(*sign ? "(-%s%s%s)" : "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                  single ? "f" : "");
}

int level_count(const generator_t *generator)
{
    return domain_size(generator->pool->domain, generator->kernel->axes | AXES_K, AXIS_K);
}

/* `value`, or along a resizable axis the argument that holds it; plus `shift`. */
static const char *bound_code(const generator_t *generator, argument_t bound, int value, int shift)
{
    if (!axes_have(generator->pool->domain->resizable, bound.axis))
        return FORMAT("%d", value + shift);
    return FORMAT("(int)uniform%d%s", kernel_find_argument(generator->kernel, bound),
                  plus(generator, shift));
}

const char *test_bound(const generator_t *generator, const expr_t *test, int side)
{
    argument_t bound = {ARGUMENT_TEST_BOUND, test->symbol, side, test->origin, test->range};
    return bound_code(generator, bound, side == SIDE_LOW ? test->range.begin : test->range.end, 0);
}

const char *fast_bound(const generator_t *generator, int axis, int side, int shift)
{
    range_t range = kernel_main_nest(generator->kernel)->box.along[axis];
    argument_t bound = {ARGUMENT_FAST_BOUND, axis, .side = side};
    return bound_code(generator, bound, side == SIDE_LOW ? range.begin : range.end, shift);
}

const char *grid_index(const generator_t *generator, const expr_t *leaf, bool vector)
{
    const domain_t *domain = generator->pool->domain;
    int axis = leaf->symbol, offset = leaf->offset[axis];
    const char *index = FORMAT(vector ? "sd_indices(%c)" : "%c", axis_letter(axis));
    if (!offset)
        return index;
    if (!domain->periodic[axis])
        return FORMAT("(%s%s)", index, plus(generator, offset));
    int size = domain_size(domain, leaf->axes, axis);
    argument_t argument = {ARGUMENT_SIZE, .axis = axis};
    offset %= size;
    return FORMAT("sd_wrap%s(%s + %s, %s)", vector ? "_lanes" : "", index,
                  offset < 0 ? bound_code(generator, argument, size, offset) : FORMAT("%d", offset),
                  bound_code(generator, argument, size, 0));
}

bool is_column(const generator_t *generator, int field)
{
    return list_find(&generator->kernel->columns, field) >= 0;
}

bool is_carried(const generator_t *generator, int field)
{
    int place = list_find(&generator->kernel->columns, field);
    return place >= 0 && place < generator->kernel->carried;
}

int whole_column_count(const generator_t *generator)
{
    return generator->kernel->columns.count - generator->kernel->carried;
}

bool is_in_memory(const generator_t *generator, int field)
{
    return field >= 0 && !is_column(generator, field) &&
           axes_plain(generator->fields[field].axes) == generator->kernel->axes;
}

const int64_t *strides_of(const generator_t *generator, int field)
{
    if (!is_column(generator, field))
        return storage_shape(generator->storage, generator->fields, field)->stride;
    const int64_t strides[] = {1, 0, is_carried(generator, field) ? 0 : generator->variant.columns};
    return arena_copy(generator->code.arena, strides, sizeof(strides));
}

static bool takes_stride(const generator_t *generator, int field, int axis)
{
    return generator->target.aot && axis != AXIS_I && !is_column(generator, field) &&
           axes_have(generator->fields[field].axes, axis);
}

const char *stride_code(const generator_t *generator, int field, int axis)
{
    if (!takes_stride(generator, field, axis))
        return FORMAT("%lldL", (long long)strides_of(generator, field)[axis]);
    argument_t stride = {ARGUMENT_STRIDE, axis, .subject = field};
    return FORMAT("(sd_i64)uniform%d", kernel_find_argument(generator->kernel, stride));
}

/* As `plus`, for so many elements, rows and levels of a field. */
static const char *plus_shift(const generator_t *generator, int field, int64_t elements, int rows,
                              int levels)
{
    const int shift[] = {0, rows, levels};
    const char *terms = "";
    for (int axis = AXIS_J; axis <= AXIS_K; axis++) {
        if (shift[axis] && takes_stride(generator, field, axis))
            terms = FORMAT("%s%s * %s", terms, plus(generator, shift[axis]),
                           stride_code(generator, field, axis));
        else
            elements += shift[axis] * strides_of(generator, field)[axis];
    }
    return FORMAT("%s%s", plus(generator, elements), terms);
}

const char *element_index(const generator_t *generator, int path)
{
    return path ? FORMAT("neighbour%d", path) : "i";
}

/* The first of the kernel's arrays that is known to have this field's strides, and so can share its
 * position variable. */
static int first_alike(const generator_t *generator, int field)
{
    const int *fields = generator->kernel->fields.items;
    if (generator->target.aot)
        return list_find(&generator->kernel->fields, field);
    int place = 0;
    while (fields[place] < 0 ||
           memcmp(strides_of(generator, fields[place]), strides_of(generator, field),
                  sizeof(int64_t) * AXIS_COUNT) != 0)
        place++;
    return place;
}

const char *position_code(const generator_t *generator, int field, axes_t along)
{
    text_t sum = {.arena = generator->code.arena};
    for (int axis = AXIS_K; axis >= AXIS_I; axis--)
        if (axes_have(generator->fields[field].axes & along, axis))
            text_add(&sum, axis == AXIS_I ? "%s%c" : "%s%c * %s", sum.length ? " + " : "",
                     axis_letter(axis), stride_code(generator, field, axis));
    return sum.length ? sum.data : "0";
}

const char *grid_position(const generator_t *generator, int field, int path)
{
    (void)path;
    axes_t axes = generator->fields[field].axes;
    if (is_carried(generator, field))
        return generator->target.gpu ? "0" : "column";
    if (is_column(generator, field))
        return "at_column";
    if (!axes)
        return "0";
    return FORMAT("at_%s%s%s%s", axes & AXES_I ? "i" : "", axes & AXES_J ? "j" : "",
                  axes & AXES_K ? "k" : "",
                  generator->rows.own_strides ? FORMAT("_%d", first_alike(generator, field)) : "");
}

void grid_declare_positions(generator_t *generator, const int_list_t *fields)
{
    text_t declared = {.arena = generator->code.arena};
    FOR_EACH (field, *fields) {
        const char *name = grid_position(generator, *field, 0), *entry = FORMAT("%s;", name);
        if (!generator->fields[*field].axes || is_carried(generator, *field) ||
            strstr(text_string(&declared), entry))
            continue;
        text_add(&declared, "%s", entry);
        if (is_column(generator, *field))
            EMIT("const int at_column = k * %d + column;", generator->variant.columns);
        else
            EMIT("const sd_i64 %s = %s;", name, position_code(generator, *field, AXES_ALL));
    }
}

const char *element_code(const generator_t *generator, const expr_t *read, range_t levels)
{
    const domain_t *domain = generator->pool->domain;
    /* Sundog's own arrays have room for the level of a last face, but a host's need not. */
    axes_t axes = generator->target.host_arrays && read->symbol >= 0
                      ? generator->fields[read->symbol].axes
                      : read->axes;
    int size = domain_size(domain, axes_have(axes, AXIS_K) ? axes : AXES_K, AXIS_K);
    int shift = read->offset[AXIS_K];
    int offset = read->offset[AXIS_I], fixed_shift = 0;
    const char *level = NULL;
    if (read->fixed_level)
        level = FORMAT("%d", sd_level(shift, size));
    else if (levels.begin + shift >= 0 && levels.end + shift <= size)
        fixed_shift = shift;
    else if (generator->lane_axis == AXIS_K)
        offset += min_int(max_int(shift, -size), size); /* the margins have room for it */
    else if (domain->periodic[AXIS_K])
        level = FORMAT("sd_wrap(k + %d, %d)", wrap_index(shift, size), size);
    else
        level = FORMAT("sd_level(k%s, %d)", plus(generator, shift), size);
    return FORMAT(
        "%s[%s%s%s]", array_name(generator, read->symbol),
        generator->back_end->position(generator, read->symbol, read->path),
        level ? FORMAT(" + (%s - k) * %s", level, stride_code(generator, read->symbol, AXIS_K))
              : "",
        plus_shift(generator, read->symbol, offset, read->offset[AXIS_J], fixed_shift));
}

const char *target_code(const generator_t *generator, int field, int row)
{
    if (generator->fields[field].packs)
        return FORMAT("%s[(int)uniform0 + k]", array_name(generator, field));
    return FORMAT("%s[%s%s]", array_name(generator, field),
                  generator->back_end->position(generator, field, 0),
                  plus_shift(generator, field, 0, row, 0));
}

const char *address_ahead(const generator_t *generator, const expr_t *read, int rows, int levels)
{
    levels += read->fixed_level ? 0 : read->offset[AXIS_K];
    return FORMAT("&%s%s", target_code(generator, read->symbol, 0),
                  plus_shift(generator, read->symbol, 0, read->offset[AXIS_J] + rows, levels));
}
