/* Chooses among made-up OpenCL devices, and writes kernels for small ones. The functions here take
 * the place of the OpenCL loader's. */
#include "runtime/machine/opencl.h"

#include <string.h>

#include "runtime/jit/sources.h"
#include "stencils/language/load.h"
#include "tests/unit/planning.h"

#if SUNDOG_HAVE_OPENCL

#define FULL "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics"

/* What is left 0 is that of a good card on the first platform. */
typedef struct device {
    const char *name, *extensions;
    int platform;
    cl_device_type type;
    cl_bool unified;
    cl_ulong local_bytes;
    size_t work_group;
} device_t;

static const device_t *machine; /* ends with no name */
static char platforms[2];
static arena_t arena;

static cl_device_type type_of(const device_t *device)
{
    return device->type ? device->type : CL_DEVICE_TYPE_GPU;
}

/* NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): OpenCL names them. */
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *found, cl_uint *count)
{
    for (*count = 0; *count < room && *count < sizeof(platforms); ++*count)
        found[*count] = (cl_platform_id)&platforms[*count];
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type types, cl_uint room,
                      cl_device_id *found, cl_uint *count)
{
    *count = 0;
    for (const device_t *device = machine; device->name && *count < room; device++)
        if ((char *)platform == &platforms[device->platform] && type_of(device) & types)
            found[(*count)++] = (cl_device_id)device;
    return *count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int answer(const void *value, size_t size, void *place, size_t *needed)
{
    if (place)
        memcpy(place, value, size);
    if (needed)
        *needed = size;
    return CL_SUCCESS;
}

#define ANSWER(type, value) answer(&(type){value}, sizeof(type), place, needed)

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t room, void *place,
                       size_t *needed)
{
    (void)room;
    const device_t *device = (const device_t *)id;
    const char *extensions = device->extensions ? device->extensions : FULL;
    switch (name) {
    case CL_DEVICE_NAME: return answer(device->name, strlen(device->name) + 1, place, needed);
    case CL_DEVICE_EXTENSIONS: return answer(extensions, strlen(extensions) + 1, place, needed);
    case CL_DEVICE_TYPE: return ANSWER(cl_device_type, type_of(device));
    case CL_DEVICE_PLATFORM: return ANSWER(void *, &platforms[device->platform]);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER(cl_bool, device->unified);
    case CL_DEVICE_ADDRESS_BITS: return ANSWER(cl_uint, 64);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, device->local_bytes ? device->local_bytes : 32768);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, device->work_group ? device->work_group : 256);
    default: return CL_INVALID_VALUE;
    }
}
/* NOLINTEND(readability-identifier-naming, readability-inconsistent-*) */

/* StarPU's numbers of the chosen devices, as in "0 2", or why there are none. */
static const char *chosen(const device_t *devices, bool insists)
{
    machine = devices;
    inventory_t inventory = opencl_inventory(&arena, insists);
    text_t numbers = {.arena = &arena};
    FOR_EACH (gpu, inventory.gpus)
        text_add(&numbers, "%s%d", numbers.length ? " " : "", gpu->number);
    return inventory.gpus.count ? text_string(&numbers) : inventory.reason;
}

#define ASSERT_CHOICE(expected, insists, ...)                                                      \
    assert_string_equal(chosen((const device_t[]){__VA_ARGS__, {0}}, insists), expected)

static const bool AUTO = false, ASKED = true;
static const char nothing[] = "no OpenCL driver offers a device";
static const device_t card = {.name = "card"}, beside = {"beside", .unified = true},
                      processor = {"processor", .type = CL_DEVICE_TYPE_CPU, .unified = true};

static void auto_takes_only_cards_of_their_own(void **state)
{
    (void)state;
    ASSERT_CHOICE(nothing, AUTO, processor);
    ASSERT_CHOICE(nothing, AUTO, beside);
    ASSERT_CHOICE("1 2", AUTO, processor, beside, card, card);
}

static void opencl_takes_the_best_that_there_is(void **state)
{
    (void)state;
    ASSERT_CHOICE("0 1", ASKED, processor, processor);
    ASSERT_CHOICE("0", ASKED, processor, beside);
    ASSERT_CHOICE("1", ASKED, processor, beside, card);
}

static void a_card_is_not_taken_through_two_drivers(void **state)
{
    (void)state;
    ASSERT_CHOICE("0 1", AUTO, card, card, {"card", .platform = 1}, {"card", .platform = 1});
    ASSERT_CHOICE("1", AUTO, beside, {"card", .platform = 1});
}

static void unfit_devices_are_refused_by_name(void **state)
{
    (void)state;
    const device_t single = {"single", .extensions = "cl_khr_fp16"};
    ASSERT_CHOICE("single has no double precision", ASKED, single);
    ASSERT_CHOICE("old has no 64-bit atomics, which exact sums need", ASKED,
                  {"old", .extensions = "cl_khr_fp64"});
    ASSERT_CHOICE("tiny has less than 1 KiB of local memory", ASKED, {"tiny", .local_bytes = 512});
    ASSERT_CHOICE("narrow has work-groups of fewer than 64 work-items", ASKED,
                  {"narrow", .work_group = 32});
    ASSERT_CHOICE("1", AUTO, single, {"small", .local_bytes = 1024, .work_group = 64});
}

#endif

static void keep_all(const node_t *node, uint64_t hash, variant_list_t *variants, void *data)
{
    (void)node, (void)hash, (void)variants, (void)data;
}

/* The most local memory that a variant of an example takes. Each must fit the device. */
static int check_variants(const char *example, int shared_bytes, int most_threads)
{
    planned_t planned = {.plan.target = {.gpu = true,
                                         .shared_bytes = shared_bytes,
                                         .most_threads = most_threads,
                                         .no_warps = true}};
    arena_t *own = &planned.plan.arena;
    const char *root = getenv("srcdir");
    const char *path = arena_format(own, "%s/examples/%s.stencil", root ? root : ".", example);
    assert_true(program_check(&planned.program, path, NULL) &&
                plan_make(&planned.plan, &planned.program, 1, (const int[]){1, 1}, 1));
    sources_t sources = sources_generate(own, &planned.plan, keep_all, NULL);
    int most = 0;
    for (int node = 0; node < planned.plan.graph->nodes.count; node++) {
        FOR_EACH (function, sources.kernels[node].functions) {
            const launch_t *launch = &function->launch;
            assert_in_range(launch->threads[0] * launch->threads[1], 1, most_threads);
            assert_in_range(launch->shared_bytes, 0, shared_bytes);
            most = max_int(most, launch->shared_bytes);
        }
    }
    planned_free(&planned);
    return most;
}

static void every_variant_fits_a_small_device(void **state)
{
    (void)state;
    assert_true(check_variants("vertical_advection", 200 << 10, 1024) > 64 << 10);
    assert_true(check_variants("vertical_advection", 32 << 10, 64) > 0);
    assert_int_equal(check_variants("vertical_advection", 960, 64), 0);
    check_variants("horizontal_diffusion", 960, 64);
    check_variants("heat", 960, 96);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#if SUNDOG_HAVE_OPENCL
        cmocka_unit_test(auto_takes_only_cards_of_their_own),
        cmocka_unit_test(opencl_takes_the_best_that_there_is),
        cmocka_unit_test(a_card_is_not_taken_through_two_drivers),
        cmocka_unit_test(unfit_devices_are_refused_by_name),
#endif
        cmocka_unit_test(every_variant_fits_a_small_device)
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
