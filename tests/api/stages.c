#include "tests/api/stages.h"

#include <config.h>
#include <string.h>

#include "tests/api/harness.h"

static const char *const scalars[] = {"gain", "offset"};

static const struct description {
    const char *name;
    int access_count, scalar_count;
    sundog_access accesses[4];
    const char *text;
} descriptions[] = {
    [SCALE] = {"scale",
               2,
               1,
               {{.field = "a", .mode = SUNDOG_READ}, {.field = "b", .mode = SUNDOG_WRITE}},
               "stage scale(s, t) { t = gain * s }"},
    [LOPSIDED] =
        {"lopsided",
         2,
         2,
         {{.field = "a", .mode = SUNDOG_READ, .before = {2}, .after = {1, 3}, .no_corners = true},
          {.field = "b", .mode = SUNDOG_WRITE}},
         "stage lopsided(s, t) { t = gain * s[i-2] + s[i+1] / 3 - s[j+3] / 7 + offset * i }"},
    [DIAGONAL] = {"diagonal",
                  2,
                  0,
                  {{.field = "a", .mode = SUNDOG_READ, .before = {1, 1}, .after = {1, 2}},
                   {.field = "b", .mode = SUNDOG_WRITE}},
                  "stage diagonal(s, t) {\n"
                  "    t = s[i-1, j-1] / 2 - s[i+1, j+1] / 3 + s[i+1, j-1] / 5 + s[i-1, j+2] / 7\n"
                  "}"},
    [VERTICAL] = {"vertical",
                  4,
                  0,
                  {{.field = "a", .mode = SUNDOG_READ, .before = {0, 0, 1}, .after = {1, 0, 1}},
                   {.field = "b", .mode = SUNDOG_READ_WRITE},
                   {.field = "plane", .mode = SUNDOG_READ},
                   {.field = "column", .mode = SUNDOG_READ}},
                  "stage vertical(s, t, p, c) { t = t / 3 + s[k-1] * p + s[i+1, k+1] * c }"},
    [LARGER] = {"larger",
                2,
                0,
                {{.field = "a", .mode = SUNDOG_READ, .after = {1}},
                 {.field = "b", .mode = SUNDOG_WRITE}},
                "stage larger(s, t) { t = s[i+1] > s ? s[i+1] : s }"},
    [SINGLE] = {"single",
                3,
                1,
                {{.field = "a",
                  .mode = SUNDOG_READ,
                  .before = {1},
                  .after = {0, 1},
                  .no_corners = true,
                  .type = SUNDOG_F32},
                 {.field = "b", .mode = SUNDOG_WRITE, .type = SUNDOG_F32},
                 {.field = "mask", .mode = SUNDOG_READ, .type = SUNDOG_I32}},
                "stage single(s, t, m) { t = s[i-1] * 0.3 + s[j+1] * gain + m }"},
};

/* Returns the status of the behaviour's own function. */
static int prepare(const sundog_block *block, call_t *call)
{
    const behaviour_t *behaviour = block->user_data;
    const struct description *description = &descriptions[behaviour->formula];
    *call = (call_t){.formula = behaviour->formula};
    for (int axis = 0; axis < 3; axis++) {
        CHECK(block->begin[axis] < block->end[axis]);
        call->begin[axis] = block->begin[axis];
        call->end[axis] = block->end[axis];
    }
    memcpy(call->arrays, block->arrays, description->access_count * sizeof(sundog_array));
    for (int n = 0; n < description->scalar_count; n++)
        call->scalars[n] = block->scalars[n];
    return behaviour->before ? behaviour->before(block) : 0;
}

static int on_cpu(const sundog_block *block)
{
    call_t call;
    int status = prepare(block, &call);
    for (int k = call.begin[2]; k < call.end[2] && !status; k++)
        for (int j = call.begin[1]; j < call.end[1]; j++)
            for (int i = call.begin[0]; i < call.end[0]; i++)
                formula_apply(&call, i, j, k);
    return status;
}

#if SUNDOG_HAVE_CUDA
static int on_gpu(const sundog_block *block)
{
    call_t call;
    int status = prepare(block, &call);
    return status ? status : formula_launch(&call, block->stream);
}
#endif

#if SUNDOG_HAVE_OPENCL
static int on_opencl(const sundog_block *block)
{
    call_t call;
    int status = prepare(block, &call);
    return status ? status : formula_enqueue(&call, block->stream);
}
#endif

sundog_stage stage_with(behaviour_t *behaviour)
{
    const struct description *description = &descriptions[behaviour->formula];
    return (sundog_stage)
    {
        .name = description->name, .accesses = description->accesses,
        .access_count = description->access_count, .scalars = scalars,
        .scalar_count = description->scalar_count, .cpu = on_cpu,
#if SUNDOG_HAVE_CUDA
        .cuda = on_gpu,
#endif
#if SUNDOG_HAVE_OPENCL
        .opencl = on_opencl,
#endif
        .user_data = behaviour,
    };
}

sundog_stage stage_plain(formula_t formula)
{
    static behaviour_t plain[FORMULA_COUNT];
    plain[formula].formula = formula;
    return stage_with(&plain[formula]);
}

const char *stage_text(formula_t formula)
{
    return descriptions[formula].text;
}
