#include "runtime/tasks/constant_halos.h"

#include <math.h>

#include "runtime/tasks/arrays.h"

/* The copies that have put one constant into an array, since anything else was copied into it. */
typedef struct fills {
    double value;
    LIST(const pack_copy_t *) copies;
} fills_t;

enum { MOST_FILLS = 64 }; /* which keeps the search short */

static bool note_copy(tasks_t *tasks, starpu_data_handle_t array, const pack_copy_t *copy)
{
    fills_t *fills = starpu_data_get_sched_data(array);
    if (!fills)
        starpu_data_set_sched_data(array, fills = ARENA_NEW(&tasks->arena, fills_t, 1));
    double value = copy->segment->value;
    bool is_halo = copy->segment->field == copy->segment->source_field; /* and no spread */
    bool constant = is_halo && copy->from == NOWHERE && !copy->segment->negations;
    if (!constant || value != fills->value || signbit(value) != signbit(fills->value))
        fills->copies.count = 0;
    fills->value = value;
    FOR_EACH (earlier, fills->copies)
        if (*earlier == copy)
            return false;
    if (constant && fills->copies.count < MOST_FILLS)
        LIST_PUSH(&tasks->arena, fills->copies, copy);
    return true;
}

/* A host model may use the halos of its arrays for anything. */
bool constant_halos_note(tasks_t *tasks, const pack_call_t *call)
{
    bool changes = tasks->plan.target.host_arrays;
    FOR_EACH (copy, call->copies) {
        const pack_buffer_t *to = &call->buffers.items[copy->to];
        changes |= to->channel || note_copy(tasks, *array_of(tasks, to->block, to->field), copy);
    }
    return changes;
}

void constant_halos_forget(starpu_data_handle_t array)
{
    fills_t *fills = starpu_data_get_sched_data(array);
    if (fills)
        fills->copies.count = 0;
}
