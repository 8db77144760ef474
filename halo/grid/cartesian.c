#include "halo/grid/cartesian.h"

#include <math.h>

enum {
    HALO_COST = 4, /* of one point in a row of halo, in points computed */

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

static int largest_subdomain(const cartesian_t *cart, int axis)
{
    return cart->subdomains ? cart->subdomains->largest[axis]
                            : divide_up(domain_cells(cart->base.domain, axis), cart->ranks[axis]);
}

static bool cut_into_blocks(cartesian_t *cart, const int blocks[2], int workers)
{
    cart->blocks_are_given = blocks[AXIS_I] || blocks[AXIS_J];
    int subdomain[2];
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        subdomain[axis] = largest_subdomain(cart, axis);
        cart->blocks[axis] = min_int(blocks[axis], subdomain[axis]);
    }
    double points = (double)subdomain[AXIS_I] * subdomain[AXIS_J] * cart->base.domain->size[AXIS_K];
    if (!cart->blocks_are_given)
        arrange(subdomain, decomp_usual_blocks(points, workers), BLOCK_COLUMN_COST, cart->blocks);
    return decomp_set_blocks(&cart->base, (int64_t)cart->blocks[AXIS_I] * cart->blocks[AXIS_J],
                             blocks);
}

bool cartesian_make(cartesian_t *cart, const domain_t *domain, int ranks, const int blocks[2],
                    int workers)
{
    if (!decomp_check_request(ranks, blocks))
        return false;
    *cart = (cartesian_t){.base = {&grid_decomposition, domain, .rank_count = ranks}};
    const int cells[] = {domain_cells(domain, AXIS_I), domain_cells(domain, AXIS_J)};
    arrange(cells, ranks, RANK_COLUMN_COST, cart->ranks);
    return cut_into_blocks(cart, blocks, workers);
}

bool cartesian_make_given(cartesian_t *cart, const domain_t *domain, const subdomains_t *subdomains,
                          const int blocks[2], int workers)
{
    *cart =
        (cartesian_t){.base = {&grid_decomposition, domain, .rank_count = subdomains->rank_count},
                      .ranks = {subdomains->ranks[AXIS_I], subdomains->ranks[AXIS_J]},
                      .subdomains = subdomains};
    return decomp_check_request(subdomains->rank_count, blocks) &&
           cut_into_blocks(cart, blocks, workers);
}

void cartesian_prefer_strips(cartesian_t *cart, int halo_rows)
{
    enum { ROWS_FOR_EACH_OF_HALO = 32 };
    int count = cart->base.blocks_per_rank;
    if (largest_subdomain(cart, AXIS_J) / count >= ROWS_FOR_EACH_OF_HALO * max_int(halo_rows, 1)) {
        cart->blocks[AXIS_I] = 1;
        cart->blocks[AXIS_J] = count;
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

static range_t subdomain_range(const cartesian_t *cart, int axis, int rank)
{
    if (cart->subdomains)
        return range_make(cart->subdomains->edges[axis][rank],
                          cart->subdomains->edges[axis][rank + 1], 1);
    int size = domain_cells(cart->base.domain, axis), parts = cart->ranks[axis];
    return range_make(part_begin(size, parts, rank), part_begin(size, parts, rank + 1), 1);
}

int cartesian_cut_count(const cartesian_t *cart, int axis)
{
    return cart->ranks[axis] * cart->blocks[axis];
}

range_t cartesian_cut(const cartesian_t *cart, int axis, int cut)
{
    int parts = cart->blocks[axis];
    range_t subdomain = subdomain_range(cart, axis, cut / parts);
    int begin = subdomain.begin + part_begin(range_count(subdomain), parts, cut % parts);
    int end = subdomain.begin + part_begin(range_count(subdomain), parts, cut % parts + 1);
    const domain_t *domain = cart->base.domain;
    return range_make(begin, end < domain_cells(domain, axis) ? end : domain->size[axis], 1);
}

int cartesian_cut_at(const cartesian_t *cart, int axis, int index)
{
    int cells = domain_cells(cart->base.domain, axis);
    index = min_int(index, cells - 1);
    int rank = cart->subdomains ? subdomains_find(cart->subdomains, axis, index)
                                : part_at(cells, cart->ranks[axis], index);
    range_t subdomain = subdomain_range(cart, axis, rank);
    return rank * cart->blocks[axis] +
           part_at(subdomain.end - subdomain.begin, cart->blocks[axis], index - subdomain.begin);
}

int cartesian_block_size(const cartesian_t *cart, int axis)
{
    return divide_up(largest_subdomain(cart, axis), cart->blocks[axis]) +
           axes_have(cart->base.domain->staggered, axis);
}

int cartesian_rank_at(const cartesian_t *cart, int column, int row)
{
    int place = row * cart->ranks[AXIS_I] + column;
    return cart->subdomains && cart->subdomains->rank_at ? cart->subdomains->rank_at[place] : place;
}

static int place_of(const cartesian_t *cart, int rank)
{
    if (cart->subdomains && cart->subdomains->place_of)
        return cart->subdomains->place_of[rank];
    return rank < cart->ranks[AXIS_I] * cart->ranks[AXIS_J] ? rank : NO_PLACE;
}

int cartesian_block(const cartesian_t *cart, int cut_i, int cut_j)
{
    const int *blocks = cart->blocks;
    int rank = cartesian_rank_at(cart, cut_i / blocks[AXIS_I], cut_j / blocks[AXIS_J]);
    if (rank == NO_RANK)
        return NO_SOURCE;
    return (rank * blocks[AXIS_J] + cut_j % blocks[AXIS_J]) * blocks[AXIS_I] +
           cut_i % blocks[AXIS_I];
}

box_t cartesian_block_box(const cartesian_t *cart, int block)
{
    const int *blocks = cart->blocks;
    int place = place_of(cart, decomp_rank_of(&cart->base, block));
    if (place == NO_PLACE)
        return region_nothing();
    int within = block % cart->base.blocks_per_rank;
    box_t box = domain_points(cart->base.domain, AXES_ALL);
    box.along[AXIS_I] = cartesian_cut(
        cart, AXIS_I, place % cart->ranks[AXIS_I] * blocks[AXIS_I] + within % blocks[AXIS_I]);
    box.along[AXIS_J] = cartesian_cut(
        cart, AXIS_J, place / cart->ranks[AXIS_I] * blocks[AXIS_J] + within / blocks[AXIS_I]);
    return region_is_empty(box) ? region_nothing() : box;
}

box_t cartesian_rank_box(const cartesian_t *cart, int rank)
{
    cartesian_t uncut = *cart;
    uncut.base.blocks_per_rank = uncut.blocks[AXIS_I] = uncut.blocks[AXIS_J] = 1;
    return cartesian_block_box(&uncut, rank);
}

/* ---- Ranks that share a field ---- */

static int coordinate_of(const cartesian_t *cart, int rank, int axis)
{
    int place = place_of(cart, rank);
    return axis == AXIS_I ? place % cart->ranks[AXIS_I] : place / cart->ranks[AXIS_I];
}

/* The columns and rows of ranks that have the same points of a field as the one at this place. */
static box_t sharing_places(const cartesian_t *cart, int column, int row, axes_t axes)
{
    box_t places = {{{column, column + 1, 1}, {row, row + 1, 1}, {0, 1, 1}}};
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL & ~axes)
        places.along[axis] = range_make(0, cart->ranks[axis], 1);
    return places;
}

static box_t places_sharing_with(const cartesian_t *cart, int rank, axes_t axes)
{
    return sharing_places(cart, coordinate_of(cart, rank, AXIS_I),
                          coordinate_of(cart, rank, AXIS_J), axes);
}

/* The rank after `skipped` others among the places, or NO_RANK. With omitted land there is no
 * formula.
 */
static int rank_among(const cartesian_t *cart, box_t places, int skipped)
{
    FOR_EACH_ROW (row, level, places) {
        for (int column = places.along[AXIS_I].begin; column < places.along[AXIS_I].end; column++) {
            int rank = cartesian_rank_at(cart, column, row);
            if (rank != NO_RANK && skipped-- == 0)
                return rank;
        }
    }
    return NO_RANK;
}

static int count_among(const cartesian_t *cart, box_t places, int own, int *position)
{
    int count = 0;
    FOR_EACH_ROW (row, level, places) {
        for (int column = places.along[AXIS_I].begin; column < places.along[AXIS_I].end; column++) {
            int rank = cartesian_rank_at(cart, column, row);
            *position = rank == own ? count : *position;
            count += rank != NO_RANK;
        }
    }
    return count;
}

static int first_holder(const cartesian_t *cart, int cut_i, int cut_j, axes_t axes)
{
    int cuts[] = {cut_i, cut_j};
    int rank = rank_among(
        cart,
        sharing_places(cart, cut_i / cart->blocks[AXIS_I], cut_j / cart->blocks[AXIS_J], axes), 0);
    if (rank == NO_RANK)
        return NO_SOURCE;
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL & ~axes)
        cuts[axis] = cartesian_cut_at(
            cart, axis, subdomain_range(cart, axis, coordinate_of(cart, rank, axis)).begin);
    return cartesian_block(cart, cuts[AXIS_I], cuts[AXIS_J]);
}

int cartesian_holder(const cartesian_t *cart, int cut_i, int cut_j, axes_t axes)
{
    int block = cartesian_block(cart, cut_i, cut_j);
    return block == NO_SOURCE ? first_holder(cart, cut_i, cut_j, axes) : block;
}

box_t cartesian_first_copy(const cartesian_t *cart, box_t box, axes_t axes)
{
    return cartesian_block_box(
        cart, first_holder(cart, cartesian_cut_at(cart, AXIS_I, box.along[AXIS_I].begin),
                           cartesian_cut_at(cart, AXIS_J, box.along[AXIS_J].begin), axes));
}

/* If there are more ranks than cells along an axis, each that has any has one. */
static bool is_crowded(const cartesian_t *cart, int axis)
{
    return cart->ranks[axis] > domain_cells(cart->base.domain, axis);
}

static int ranks_with_points(const cartesian_t *cart, int axis)
{
    return min_int(cart->ranks[axis], domain_cells(cart->base.domain, axis));
}

int cartesian_count_sharers(const decomposition_t *decomp, int rank, axes_t axes, int *position)
{
    const cartesian_t *cart = (const cartesian_t *)decomp;
    int count = 1;
    *position = 0;
    if (cartesian_omits_land(cart))
        return count_among(cart, places_sharing_with(cart, rank, axes), rank, position);
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL & ~axes) {
        int own = coordinate_of(cart, rank, axis);
        *position +=
            count * (is_crowded(cart, axis) ? subdomain_range(cart, axis, own).begin : own);
        count *= ranks_with_points(cart, axis);
    }
    return count;
}

int cartesian_sharer_at(const decomposition_t *decomp, int rank, axes_t axes, int position)
{
    const cartesian_t *cart = (const cartesian_t *)decomp;
    if (cartesian_omits_land(cart))
        return rank_among(cart, places_sharing_with(cart, rank, axes), position);
    int at[] = {coordinate_of(cart, rank, AXIS_I), coordinate_of(cart, rank, AXIS_J)};
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL & ~axes) {
        int count = ranks_with_points(cart, axis), own = position % count;
        at[axis] = is_crowded(cart, axis) ? part_at(count, cart->ranks[axis], own) : own;
        position /= count;
    }
    return cartesian_rank_at(cart, at[AXIS_I], at[AXIS_J]);
}
