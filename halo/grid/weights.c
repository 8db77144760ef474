#include "halo/grid/weights.h"

#include <math.h>

#include "halo/grid/cartesian.h"

enum {
    TURNS = 6,                /* of one axis each */
    HALVINGS = 40,            /* in the search for the least load */
    SLICES_IN_SUBDOMAIN = 256 /* an axis is cut only between slices, which bounds the ranks' sums */
};

/* The weights along one axis, kept apart for each lane: each subdomain along the other axis. */
typedef struct profile {
    int slices, lanes;
    double *before; /* for each slice and for the end, the weight before it in each lane */
} profile_t;

static double load_of(const profile_t *profile, int begin, int end)
{
    const double *low = profile->before + (ptrdiff_t)begin * profile->lanes;
    const double *high = profile->before + (ptrdiff_t)end * profile->lanes;
    double most = 0;
    for (int lane = 0; lane < profile->lanes; lane++)
        most = fmax(most, high[lane] - low[lane]);
    return most;
}

/* How far a subdomain that starts at `from` can go towards `to`, which may lie either way. */
static int reach_of(const profile_t *profile, int from, int to, double limit)
{
    int reached = from, beyond = to + (to > from ? 1 : -1);
    while (reached - beyond > 1 || beyond - reached > 1) {
        int middle = reached + (beyond - reached) / 2;
        bool fits = load_of(profile, min_int(from, middle), max_int(from, middle)) <= limit;
        *(fits ? &reached : &beyond) = middle;
    }
    return reached;
}

static double least_load(const profile_t *profile, int parts)
{
    double low = 0, high = load_of(profile, 0, profile->slices);
    for (int halving = 0; halving < HALVINGS; halving++) {
        double limit = (low + high) / 2;
        int end = 0;
        for (int part = 0; part < parts; part++)
            end = reach_of(profile, end, profile->slices, limit);
        *(end == profile->slices ? &high : &low) = limit;
    }
    return high;
}

static int even_edge(int size, int parts, int part)
{
    return (int)((int64_t)size * part / parts);
}

/* Of the cuts that keep to the limit, those nearest to even ones: the largest subdomain sets the
 * memory of all. */
static void cut(const profile_t *profile, double limit, int parts, int *edges)
{
    edges[parts] = profile->slices;
    for (int part = parts - 1; part > 0; part--)
        edges[part] = reach_of(profile, edges[part + 1], 0, limit);
    for (int part = 1; part < parts; part++) {
        int earliest = max_int(edges[part], edges[part - 1] + 1);
        int latest = min_int(reach_of(profile, edges[part - 1], profile->slices, limit),
                             profile->slices - (parts - part));
        edges[part] = min_int(max_int(even_edge(profile->slices, parts, part), earliest), latest);
    }
}

static profile_t measure(arena_t *arena, const weights_t *weights, const subdomains_t *lanes,
                         int axis, int slices, int thickness)
{
    int other = AXIS_J - axis;
    profile_t profile = {slices, lanes ? lanes->ranks[other] : 1, NULL};
    int count = (slices + 1) * profile.lanes;
    profile.before = ARENA_NEW(arena, double, count);
    const range_t *along = weights->box.along;
    const double *value = weights->values;
    for (int j = along[AXIS_J].begin; j < along[AXIS_J].end; j++) {
        for (int i = along[AXIS_I].begin; i < along[AXIS_I].end; i++) {
            const int at[2] = {i, j};
            int lane = lanes ? subdomains_find(lanes, other, at[other]) : 0;
            int slice = min_int(at[axis] / thickness, slices - 1); /* which takes a last face */
            profile.before[(slice + 1) * profile.lanes + lane] += *value++;
        }
    }
    weights->add_up(profile.before, count, weights->data);
    for (int n = profile.lanes; n < count; n++)
        profile.before[n] += profile.before[n - profile.lanes];
    return profile;
}

/* Cuts one axis anew, without regard to the other if `alone`. Returns the heaviest load. */
static double improve(subdomains_t *subdomains, const weights_t *weights, int axis, bool alone)
{
    int parts = subdomains->ranks[axis], *edges = subdomains->edges[axis], size = edges[parts];
    int thickness = max_int(size / parts / SLICES_IN_SUBDOMAIN, 1);
    arena_t scratch = {0};
    profile_t profile = measure(&scratch, weights, alone ? NULL : subdomains, axis,
                                (size - 1) / thickness + 1, thickness);
    double load = least_load(&profile, parts);
    cut(&profile, load, parts, edges);
    for (int part = 1; part < parts; part++)
        edges[part] *= thickness;
    edges[parts] = size;
    arena_free(&scratch);
    return load;
}

/* The turns may settle on poor cuts, so they start once from even rows and once from rows of equal
 * weight. */
const subdomains_t *weights_decompose(arena_t *arena, const domain_t *domain, int ranks,
                                      const weights_t *weights)
{
    cartesian_t even;
    if (!cartesian_make(&even, domain, ranks, (const int[]){1, 1}, 1))
        return NULL;
    const subdomains_t *best = NULL;
    double lightest = INFINITY;
    for (int start = 0; start < 2; start++) {
        int_list_t edges[2] = {0};
        for (int axis = AXIS_I; axis <= AXIS_J; axis++)
            for (int part = 0, parts = min_int(even.ranks[axis], domain_cells(domain, axis));
                 part <= parts; part++)
                LIST_PUSH(arena, edges[axis], even_edge(domain_cells(domain, axis), parts, part));
        subdomains_t *subdomains = subdomains_from_edges(arena, edges, ranks);
        double load = start ? improve(subdomains, weights, AXIS_J, true) : 0;
        for (int turn = 0; turn < TURNS; turn++)
            load = improve(subdomains, weights, turn % 2, false);
        if (load < lightest) {
            lightest = load;
            best = subdomains_from_edges(arena, edges, ranks);
        }
    }
    return best;
}
