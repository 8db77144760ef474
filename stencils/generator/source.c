#include <string.h>

#include "stencils/generator/generator.h"

/* A module includes nothing. The text of the headers of stencils/device is pasted in front of it,
 * each after those that it needs. */
static const unsigned char always[] = {
#include "stencils/device/dialect.text.h"

#include "stencils/device/basic.text.h"
#include "stencils/device/launch.text.h"
    0};

static const unsigned char maths[] = {
#include "stencils/device/pair.text.h"

#include "stencils/device/exponential.text.h"
#include "stencils/device/trigonometric.text.h"
    0};

static const unsigned char special[] = {
#include "stencils/device/special.text.h"
    0};

static const unsigned char reductions[] = {
#include "stencils/device/reduce.text.h"
    0};

static const unsigned char lanes[] = {
#include "stencils/device/lanes.text.h"
    0};

static const unsigned char within[] = {
#include "stencils/device/within.text.h"
    0};

static const unsigned char staging[] = {
#include "stencils/device/staging.text.h"
    0};

static const unsigned char warp[] = {
#include "stencils/device/threads.text.h"
#include "stencils/device/warp.text.h"

#include "stencils/device/division.text.h"
    0};

static const unsigned char shared_memory[] = {
#include "stencils/device/shared_memory.text.h"
    0};

/* What is not called is left out, to shorten the compilation. */
const char *generator_source(const generator_t *generator)
{
    const char *code = text_string(&generator->code);
    text_t lanewise = {.arena = generator->code.arena};
    bool calls_maths = false, calls_special = false;
    bool cooperates = strstr(code, "sd_copy_in(") || strstr(code, "sd_enter(");
    for (int op = 0; op < OP_COUNT; op++) {
        const operation_info_t *info = &operations[op];
        if ((op != OP_POWER && op < OP_EXP) || !strstr(code, info->function))
            continue;
        calls_maths = true;
        calls_special |= op >= OP_HYPOT;
        if (!generator->target.gpu)
            text_add(&lanewise, "SD_LANEWISE%d(SD_ROUTINE, sd_doubles, %s)\n", info->arity,
                     info->function);
    }
    bool masked =
        !generator->target.gpu && (generator->target.host_arrays || strstr(code, "sd_within"));
    return arena_format(
        generator->code.arena, "%s%s%s%s%s%s%s%s%s%s%s",
        generator->code_has_single_lanes ? "#define SD_SINGLE_LANES\n" : "", (const char *)always,
        (const char *)(generator->target.gpu ? warp : lanes), masked ? (const char *)within : "",
        masked && strstr(code, "_staging[") ? (const char *)staging : "",
        cooperates ? (const char *)shared_memory : "", calls_maths ? (const char *)maths : "",
        calls_special ? (const char *)special : "",
        strstr(code, "sd_accumulator") ? (const char *)reductions : "", text_string(&lanewise),
        code);
}
