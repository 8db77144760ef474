#include "runtime/jit/sources.h"

#include <ctype.h>
#include <string.h>
#include <xxhash.h>

#include "halo/pack.h"
#include "halo/reduction.h"
#include "stencils/generator/points.h"

enum { MODULE_BYTES = 16000, LONGEST_NAME = 60, USUAL_BLOCK = 256 };

static const unsigned char nonfinite_source[] = {
#include "stencils/device/nonfinite.text.h"
    0};

static generator_t generator_for(arena_t *scratch, const plan_t *plan)
{
    storage_t *storage = arena_copy(scratch, &plan->storage, sizeof(storage_t));

    /* Ahead of time the real shapes are unknown, so variants are chosen for a block of usual
     * size. */
    if (plan->target.aot)
        *storage = storage_make(plan->decomp->domain, (const int[]){USUAL_BLOCK, USUAL_BLOCK},
                                plan->halo, false);
    return (generator_t){.code.arena = scratch,
                         .pool = &plan->graph->program->pool,
                         .fields = plan->graph->fields.items,
                         .storage = storage,
                         .target = plan->target};
}

static launch_t generate(generator_t *generator, const node_t *node, variant_t variant,
                         const char *name)
{
    generator_select(generator, &node->kernel);
    generator->variant = variant;
    generator->name = name;
    return node->kind == NODE_POINTS ? generate_points(generator) : generate_kernel(generator);
}

static uint64_t code_hash(const plan_t *plan, const node_t *node, variant_t variant, size_t *length)
{
    arena_t scratch = {0};
    generator_t generator = generator_for(&scratch, plan);
    launch_t launch = generate(&generator, node, variant, "kernel");
    uint64_t hash = XXH3_64bits_withSeed(generator.code.data, generator.code.length,
                                         XXH3_64bits(&launch, sizeof(launch)));
    *length = generator.code.length;
    arena_free(&scratch);
    return hash;
}

/* Profilers show this name. */
static const char *function_name(arena_t *arena, const node_t *node, int variant)
{
    char *name =
        arena_format(arena, "%.*s_kernel%d_%d", LONGEST_NAME, node->name, node->number, variant);
    for (char *c = name; *c; c++)
        if (!isascii(*c) || !isalnum(*c))
            *c = '_';
    return name;
}

typedef struct writer {
    arena_t *arena, scratch;
    const plan_t *plan;
    generator_t generator;
    sources_t sources;
    bool is_cold; /* the open module's kernels seldom run */
} writer_t;

/* Each inlined sine or power takes about a tenth of a second to compile, and formulas for initial
 * values have many. So cold code calls them through routines that take their names. */
static void call_maths_out_of_line(text_t *code)
{
    text_t whole = {.arena = code->arena};
    for (int op = 0; op < OP_COUNT; op++) {
        const char *name = operations[op].function;
        bool is_binary = operations[op].arity == 2;
        if ((op != OP_POWER && op < OP_EXP) ||
            !strstr(text_string(code), arena_format(code->arena, "%s(", name)))
            continue;
        text_add(&whole, "SD_ROUTINE double %s_routine(double a%s) { return %s(a%s); }\n", name,
                 is_binary ? ", double b" : "", name, is_binary ? ", b" : "");
        text_add(&whole, "#define %s %s_routine\n", name, name);
    }
    text_add(&whole, "%s", text_string(code));
    *code = whole;
}

static void close_module(writer_t *writer)
{
    if (writer->is_cold)
        call_maths_out_of_line(&writer->generator.code);
    if (writer->generator.code.length)
        LIST_PUSH(writer->arena, writer->sources.modules,
                  arena_format(writer->arena, "%s", generator_source(&writer->generator)));
    arena_free(&writer->scratch);
    writer->generator = generator_for(&writer->scratch, writer->plan);
}

/* Variants that come to the same code are written once. */
static void add_functions(writer_t *writer, const node_t *node, const variant_list_t *variants)
{
    kernel_source_t *kernel = &writer->sources.kernels[node->number];
    bool is_cold = node->section == SECTION_INIT || node->section == SECTION_REPORT;
    if (!variants->count)
        return;
    if (is_cold != writer->is_cold || !generator_may_add(&writer->generator, &node->kernel))
        close_module(writer);
    writer->is_cold = is_cold;
    uint64_t *hashes = ARENA_NEW(writer->arena, uint64_t, variants->count);
    for (int n = 0; n < variants->count; n++) {
        hashes[n] = variants->count > 1
                        ? code_hash(writer->plan, node, variants->items[n], &(size_t){0})
                        : 0;
        int twin = 0;
        while (hashes[twin] != hashes[n])
            twin++;
        if (twin < n)
            continue;
        function_source_t function = {variants->items[n], .module = writer->sources.modules.count};
        function.name = function_name(writer->arena, node, kernel->functions.count);
        function.launch = generate(&writer->generator, node, function.variant, function.name);
        LIST_PUSH(writer->arena, kernel->functions, function);
        if (writer->generator.code.length > MODULE_BYTES)
            close_module(writer);
    }
}

sources_t sources_generate(arena_t *arena, const plan_t *plan, variant_chooser_t *choose,
                           void *data)
{
    const node_list_t *nodes = &plan->graph->nodes;
    kernel_source_t *kernels = ARENA_NEW(arena, kernel_source_t, nodes->count);
    writer_t writer = {
        .arena = arena, .plan = plan, .sources = {.kernels = kernels, .node_count = nodes->count}};
    close_module(&writer);
    for (int n = 0; n < nodes->count; n++) {
        const node_t *node = nodes->items[n];
        if (node->kind == NODE_POINTS)
            add_functions(&writer, node, &(variant_list_t){&(variant_t){0}, 1, 1});
        if (node->kind != NODE_KERNEL && !node->kernel.scalar_code.finishes)
            continue;
        generator_select(&writer.generator, &node->kernel);
        variant_list_t variants = generator_variants(arena, &writer.generator);
        kernels[n].hash = code_hash(plan, node, variants.items[0], &kernels[n].length);
        kernels[n].variant_count = variants.count;
        int twin = 0;
        while (kernels[twin].hash != kernels[n].hash ||
               nodes->items[twin]->section != node->section)
            twin++;
        kernels[n] = kernels[twin];
        if (twin < n)
            continue;
        if (choose)
            choose(node, kernels[n].hash, &variants, data);
        else
            variants.count = 1;
        add_functions(&writer, node, &variants);
    }
    close_module(&writer);
    writer.is_cold = false;
    writer.sources.lines = plan_reduces_lines(plan) ? writer.sources.modules.count : -1;
    if (writer.sources.lines >= 0) {
        text_add(&writer.generator.code, "%s", lines_source(plan->target.gpu));
        close_module(&writer);
    }
    if (plan->target.gpu) {
        text_add(&writer.generator.code, "%s%s", copy_source(), (const char *)nonfinite_source);
        close_module(&writer);
    }
    arena_free(&writer.scratch);
    return writer.sources;
}

static void choose_none(const node_t *node, uint64_t hash, variant_list_t *variants, void *data)
{
    (void)node, (void)hash, (void)data;
    variants->count = 0;
}

sources_t sources_survey(arena_t *arena, const plan_t *plan)
{
    return sources_generate(arena, plan, choose_none, NULL);
}
