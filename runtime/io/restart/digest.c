#include "runtime/io/restart/digest.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { MOST_BYTES_DIGESTED = 1 << 24, PIECE_BYTES = 1 << 14 };

/* A call of xxHash for each value would take about as long as reading it. */
static uint64_t hash_value(double value, uint64_t place)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = UINT64_MAX;
    if (!isnan(value))
        memcpy(&bits, &value, sizeof(bits));
    bits = (bits ^ bits >> 32 ^ (place + 1) * golden_ratio) * golden_ratio;
    return (bits ^ bits >> 32) * golden_ratio;
}

static box_t subdomain(engine_t *stand_in, int field, bool once)
{
    engine_t *engine = ((digester_t *)stand_in)->engine;
    return engine->functions->subdomain(engine, field, once);
}

static void copy_in(engine_t *stand_in, int field, box_t box, const double *values)
{
    digester_t *digester = (digester_t *)stand_in;
    const ncvar_t *stored = digester->stored;
    box_t own = region_intersect(box, subdomain(stand_in, field, true));
    uint64_t sum = 0, component = (uint64_t)((field - stored->first) * region_count(stored->whole));
    FOR_EACH_ROW (j, k, own) {
        int64_t row = box_position(box, 0, j, k), place = box_position(stored->whole, 0, j, k);
        for (int i = own.along[AXIS_I].begin; i < own.along[AXIS_I].end; i++)
            sum += hash_value(values[row + i], component + (uint64_t)(place + i));
    }
    digester->sum += sum;
    if (digester->fills)
        digester->engine->functions->copy_in(digester->engine, field, box, values);
}

static void field_changed(engine_t *stand_in, int field)
{
    const digester_t *digester = (digester_t *)stand_in;
    if (digester->fills)
        digester->engine->functions->field_changed(digester->engine, field);
}

digester_t digester_make(engine_t *engine, const ncvar_t *stored, bool fills)
{
    static const engine_functions_t functions = {
        .subdomain = subdomain, .copy_in = copy_in, .field_changed = field_changed};
    return (digester_t){{.functions = &functions}, engine, stored, fills, 0};
}

uint64_t digester_finish(digester_t *digester, sundog_context *context)
{
    MPI_Allreduce(MPI_IN_PLACE, &digester->sum, 1, MPI_UINT64_T, MPI_SUM, context->ranks);
    return digester->sum;
}

static uint64_t digest_file(const char *path, int pieces, uint64_t digest)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return digest;
    char piece[PIECE_BYTES];
    for (size_t count; pieces-- > 0 && (count = fread(piece, 1, sizeof(piece), stream));)
        digest = XXH3_64bits_withSeed(piece, count, digest);
    struct stat status;
    if (!fstat(fileno(stream), &status) && ftello(stream) < status.st_size) {
        const int64_t marks[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
        digest = XXH3_64bits_withSeed(marks, sizeof(marks), digest);
    }
    fclose(stream);
    return digest;
}

uint64_t digest_files(sundog_context *context, const collection_t *collection)
{
    uint64_t digest = XXH3_64bits(collection->request, strlen(collection->request));
    int pieces = 1 + MOST_BYTES_DIGESTED / PIECE_BYTES / collection->files.count;
    for (int n = 0; n < collection->files.count && context->rank == 0; n++)
        digest = digest_file(collection->files.items[n].path, pieces, digest);
    MPI_Bcast(&digest, 1, MPI_UINT64_T, 0, context->ranks);
    return digest;
}
