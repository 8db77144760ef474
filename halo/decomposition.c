#include "halo/decomposition.h"

#include <math.h>

#include "support/error.h"

enum {
    FEWEST_POINTS = 8192, /* in a block of Sundog's choosing; fewer take less time than its tasks */
    HALO_COST = 4,        /* of one point in a row of halo, in points computed */

    /* Of a point in a column of halo, which touches a cache line for each. Within a rank, where no
     * network takes its share, short rows count as well. */
    RANK_COLUMN_COST = 4,
    BLOCK_COLUMN_COST = 7
};

static int divide_up(int count, int parts)
{
    return (count - 1) / parts + 1;
}

/* The arrangement of `count` parts with the least work and halo for the largest. */
static void arrange(const int size[2], int count, int column_cost, int parts[2])
{
    double least = INFINITY;
    int root = (int)sqrt(count);
    for (int n = 1; n <= 2 * root; n++) {
        int divisor = n <= root ? n : 2 * root + 1 - n;
        if (count % divisor)
            continue;
        int along_i = n <= root ? divisor : count / divisor, along_j = count / along_i;
        double width = divide_up(size[AXIS_I], along_i), height = divide_up(size[AXIS_J], along_j);
        double halo =
            min_int(along_i - 1, 2) * column_cost * height + min_int(along_j - 1, 2) * width;
        if (width * height + HALO_COST * halo < least) {
            least = width * height + HALO_COST * halo;
            parts[AXIS_I] = along_i;
            parts[AXIS_J] = along_j;
        }
    }
}

static int largest_share(const decomposition_t *decomp, int axis)
{
    return decomp->subdomains ? decomp->subdomains->largest[axis]
                              : divide_up(decomp->domain->size[axis], decomp->ranks[axis]);
}

static bool cut_into_blocks(decomposition_t *decomp, const int blocks[2], int workers)
{
    bool chosen = blocks[AXIS_I] || blocks[AXIS_J];
    if (chosen && (blocks[AXIS_I] < 1 || blocks[AXIS_J] < 1))
        return fail_call("there must be at least one block along i and along j");

    int subdomain[2];
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        subdomain[axis] = largest_share(decomp, axis);
        decomp->blocks[axis] = min_int(blocks[axis], subdomain[axis]);
    }
    if (!chosen) {
        double points =
            (double)subdomain[AXIS_I] * subdomain[AXIS_J] * decomp->domain->size[AXIS_K];
        arrange(subdomain, (int)fmax(1, fmin(workers, points / FEWEST_POINTS)), BLOCK_COLUMN_COST,
                decomp->blocks);
    }
    int64_t count = (int64_t)decomp->blocks[AXIS_I] * decomp->blocks[AXIS_J];
    if (count > MOST_BLOCKS_PER_RANK || count * decomp_rank_count(decomp) > MOST_BLOCKS)
        return fail_call("%dx%d blocks are too many: the limits are %d for a rank and %d in all",
                         blocks[AXIS_I], blocks[AXIS_J], MOST_BLOCKS_PER_RANK, MOST_BLOCKS);
    return true;
}

bool decomp_make(decomposition_t *decomp, const domain_t *domain, int ranks, const int blocks[2],
                 int workers)
{
    if (ranks < 1 || ranks > MOST_BLOCKS)
        return fail_call("the number of ranks must be between 1 and %d", MOST_BLOCKS);
    *decomp = (decomposition_t){.domain = domain};
    arrange(domain->size, ranks, RANK_COLUMN_COST, decomp->ranks);
    return cut_into_blocks(decomp, blocks, workers);
}

bool decomp_make_given(decomposition_t *decomp, const domain_t *domain,
                       const subdomains_t *subdomains, const int blocks[2], int workers)
{
    *decomp = (decomposition_t){.domain = domain,
                                .ranks = {subdomains->ranks[AXIS_I], subdomains->ranks[AXIS_J]},
                                .subdomains = subdomains};
    return cut_into_blocks(decomp, blocks, workers);
}

void decomp_prefer_strips(decomposition_t *decomp, int halo_rows)
{
    enum { ROWS_FOR_EACH_OF_HALO = 32 };
    int count = decomp_blocks_per_rank(decomp);
    if (largest_share(decomp, AXIS_J) / count >= ROWS_FOR_EACH_OF_HALO * max_int(halo_rows, 1)) {
        decomp->blocks[AXIS_I] = 1;
        decomp->blocks[AXIS_J] = count;
    }
}

/* Where part `part` of `parts` nearly equal ones begins, and the part that holds an index. */
static int part_begin(int size, int parts, int part)
{
    return (int)((int64_t)size * part / parts);
}

static int part_at(int size, int parts, int index)
{
    return (int)((((int64_t)index + 1) * parts - 1) / size);
}

static range_t share_of(const decomposition_t *decomp, int axis, int rank)
{
    if (decomp->subdomains)
        return range_make(decomp->subdomains->edges[axis][rank],
                          decomp->subdomains->edges[axis][rank + 1], 1);
    int size = decomp->domain->size[axis], parts = decomp->ranks[axis];
    return range_make(part_begin(size, parts, rank), part_begin(size, parts, rank + 1), 1);
}

int decomp_cut_count(const decomposition_t *decomp, int axis)
{
    return decomp->ranks[axis] * decomp->blocks[axis];
}

range_t decomp_cut(const decomposition_t *decomp, int axis, int cut)
{
    int parts = decomp->blocks[axis];
    range_t subdomain = share_of(decomp, axis, cut / parts);
    return range_make(subdomain.begin + part_begin(range_count(subdomain), parts, cut % parts),
                      subdomain.begin + part_begin(range_count(subdomain), parts, cut % parts + 1),
                      1);
}

int decomp_cut_at(const decomposition_t *decomp, int axis, int index)
{
    int rank = decomp->subdomains ? subdomains_find(decomp->subdomains, axis, index)
                                  : part_at(decomp->domain->size[axis], decomp->ranks[axis], index);
    range_t subdomain = share_of(decomp, axis, rank);
    return rank * decomp->blocks[axis] +
           part_at(subdomain.end - subdomain.begin, decomp->blocks[axis], index - subdomain.begin);
}

int decomp_block_size(const decomposition_t *decomp, int axis)
{
    return divide_up(largest_share(decomp, axis), decomp->blocks[axis]);
}

int decomp_rank_at(const decomposition_t *decomp, int column, int row)
{
    int place = row * decomp->ranks[AXIS_I] + column;
    return decomp->subdomains && decomp->subdomains->rank_at ? decomp->subdomains->rank_at[place]
                                                             : place;
}

static int place_of(const decomposition_t *decomp, int rank)
{
    if (decomp->subdomains && decomp->subdomains->place_of)
        return decomp->subdomains->place_of[rank];
    return rank < decomp->ranks[AXIS_I] * decomp->ranks[AXIS_J] ? rank : NO_PLACE;
}

int decomp_block(const decomposition_t *decomp, int cut_i, int cut_j)
{
    const int *blocks = decomp->blocks;
    int rank = decomp_rank_at(decomp, cut_i / blocks[AXIS_I], cut_j / blocks[AXIS_J]);
    return (rank * blocks[AXIS_J] + cut_j % blocks[AXIS_J]) * blocks[AXIS_I] +
           cut_i % blocks[AXIS_I];
}

box_t decomp_block_box(const decomposition_t *decomp, int block)
{
    const int *blocks = decomp->blocks;
    int place = place_of(decomp, decomp_rank_of(decomp, block));
    if (place == NO_PLACE)
        return region_nothing();
    int within = block % decomp_blocks_per_rank(decomp);
    box_t box = domain_points(decomp->domain, AXES_ALL);
    box.along[AXIS_I] = decomp_cut(
        decomp, AXIS_I, place % decomp->ranks[AXIS_I] * blocks[AXIS_I] + within % blocks[AXIS_I]);
    box.along[AXIS_J] = decomp_cut(
        decomp, AXIS_J, place / decomp->ranks[AXIS_I] * blocks[AXIS_J] + within / blocks[AXIS_I]);
    return region_is_empty(box) ? region_nothing() : box;
}

box_t decomp_rank_box(const decomposition_t *decomp, int rank)
{
    decomposition_t uncut = *decomp;
    uncut.blocks[AXIS_I] = uncut.blocks[AXIS_J] = 1;
    return decomp_block_box(&uncut, rank);
}

box_t decomp_part(box_t owned, axes_t axes, bool once)
{
    for (int axis = 0; axis < AXIS_COUNT && !region_is_empty(owned); axis++)
        if (!axes_have(axes, axis))
            owned.along[axis] = range_make(0, once && owned.along[axis].begin > 0 ? 0 : 1, 1);
    return region_is_empty(owned) ? region_nothing() : owned;
}
