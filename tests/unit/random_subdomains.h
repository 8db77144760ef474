/* For the tests of the planner: a decomposition such as a host may have. */
#ifndef SUNDOG_TESTS_UNIT_RANDOM_SUBDOMAINS_H
#define SUNDOG_TESTS_UNIT_RANDOM_SUBDOMAINS_H

#include "tests/unit/planning.h"

/* Uneven rows and columns, in any order, and perhaps a rank without points. */
static inline box_t *random_boxes(arena_t *arena, const domain_t *domain, uint64_t *seed,
                                  int *count)
{
    LIST(range_t) along[2] = {0};
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        for (int begin = 0, end; begin < domain->size[axis]; begin = end) {
            end = min_int(begin + random_between(seed, 1, domain->size[axis]), domain->size[axis]);
            LIST_PUSH(arena, along[axis], range_make(begin, end, 1));
        }
    }
    LIST(box_t) boxes = {0};
    if (random_between(seed, 0, 3) == 0)
        LIST_PUSH(arena, boxes, region_nothing());
    FOR_EACH (j, along[AXIS_J]) {
        FOR_EACH (i, along[AXIS_I]) {
            box_t box = {{*i, *j, range_make(0, domain->size[AXIS_K], 1)}};
            LIST_PUSH(arena, boxes, box);
            int other = random_between(seed, 0, boxes.count - 1);
            boxes.items[boxes.count - 1] = boxes.items[other];
            boxes.items[other] = box;
        }
    }
    *count = boxes.count;
    return boxes.items;
}

#endif
