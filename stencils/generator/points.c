#include "stencils/generator/points.h"

#include "stencils/generator/body.h"

enum { THREADS = 64 };

typedef struct array {
    const char *pointee, *name;
} array_t;

static array_t array_at(const generator_t *generator, int place)
{
    const int_list_t *fields = &generator->kernel->fields;
    if (fields->items[place] == ARRAY_OF_SAMPLES)
        return (array_t){"double", "samples"};
    if (fields->items[place] == ARRAY_OF_POINTS)
        return (array_t){"const double", "table"};
    return (array_t){pointee_name(generator, fields->items[place]),
                     array_name(generator, fields->items[place])};
}

static void open_for_cpu(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    text_t *code = &generator->code;
    text_line(code, "void %s(const sd_bounds *b, void *const *arrays, const double *uniforms) {",
              generator->name);
    for (int n = 0; n < kernel->fields.count; n++)
        text_line(code, "%s *const %s = arrays[%d];", array_at(generator, n).pointee,
                  array_at(generator, n).name, n);
    for (int n = 0; n < kernel->uniforms.count; n++)
        text_line(code, "const double uniform%d = uniforms[%d];", n, n);
    text_line(code, "for (int first = 0; first < b->i_end; first++) {");
}

static void open_for_gpu(generator_t *generator)
{
    const kernel_t *kernel = generator->kernel;
    text_t *code = &generator->code;
    text_add(code, "SD_KERNEL(%d, 1, 0) %s(\n    const sd_bounds b", THREADS, generator->name);
    for (int n = 0; n < kernel->fields.count; n++)
        text_add(code, ",\n    SD_ARRAY(%s, %s)", array_at(generator, n).pointee,
                 array_at(generator, n).name);
    for (int n = 0; n < kernel->uniforms.count; n++)
        text_add(code, ",\n    const double uniform%d", n);
    text_line(code, ") {");
    for (int n = 0; n < kernel->fields.count; n++)
        text_line(code, "SD_LOCATE(%s, %s);", array_at(generator, n).pointee,
                  array_at(generator, n).name);
    text_line(code, "const int first = SD_GROUP(x) * SD_THREADS(x) + SD_THREAD(x);");
    text_line(code, "if (first < b.i_end) {");
}

launch_t generate_points(generator_t *generator)
{
    const statement_t *statement = generator->kernel->statements.items[0];
    text_t *code = &generator->code;
    int width = POINT_COLUMNS + statement->points->columns.count;
    target_t target = generator->target;
    add_comment(generator);
    (target.gpu ? open_for_gpu : open_for_cpu)(generator);
    text_line(code, "const int end = first + (int)table[first * %d + %d];", width, POINT_COUNT);
    text_line(code, "for (int n = first; n < end; n++) {");
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        text_line(code, "const int %c = (int)table[n * %d + %d];", axis_letter(axis), width, axis);
    for (int column = 0; column < statement->points->columns.count; column++)
        text_line(code, "const double uniform%d = table[n * %d + %d]; /* %s */",
                  generator->kernel->uniforms.count + column, width, POINT_COLUMNS + column,
                  statement->points->columns.items[column]);

    /* A GPU's code for one point is plain C, without vectors. */
    generator->target.gpu = true;
    body_t body = body_of(generator, generator->kernel->nests.items);
    const char *value = body_values(&body)[0];
    generator->target = target;
    text_line(code, "%s = %s;",
              statement->target < 0 ? "samples[n]" : target_code(generator, statement->target, 0),
              value);
    close_blocks(generator, 0);
    return (launch_t){.threads = {THREADS, 1}, .tile = {THREADS, 1, 1}};
}
