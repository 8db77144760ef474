#include "runtime/tasks/packing.h"

#include "halo/pack.h"
#include "runtime/tasks/launch.h"

static copy_end_t end_at(const work_t *work, int port)
{
    const shipment_t *shipment = work->subject;
    if (port == NOWHERE)
        return (copy_end_t){0};
    const block_t *block = shipment->ports.items[port].block;
    return (copy_end_t){work->buffers[port], block ? &block->box : NULL};
}

static sd_copy leg_copy(const work_t *work, const leg_t *leg)
{
    return parcel_copy(&work->tasks->plan, leg->parcel, end_at(work, leg->from),
                       end_at(work, leg->to));
}

typedef struct sliced_work {
    const work_t *work;
    int count;
} sliced_work_t;

/* A slice has the same share of each leg, as opposite sides lie in the same pages. */
static void ship_slices(void *data, int first, int end)
{
    const sliced_work_t *sliced = data;
    FOR_EACH (leg, ((const shipment_t *)sliced->work->subject)->legs) {
        sd_copy copy = copy_share(leg_copy(sliced->work, leg), first, end, sliced->count);
        copy_on_cpu(&copy);
    }
}

/* All the workers of a rank that has a host's arrays wait for its one shipment. */
bool ship_on_cpu(const work_t *work)
{
    enum { SLICE_LINES = 1024, TEST_SLICES = 3 }; /* of the cache: about 20 µs */
    slicing_t slicing = work->traced ? SLICE_NEVER : work->tasks->slicing;
    sliced_work_t sliced = {work, (int)(((const shipment_t *)work->subject)->lines / SLICE_LINES)};
    if (slicing == SLICE_ALWAYS)
        sliced.count = TEST_SLICES;
    else if (slicing == SLICE_NEVER || sliced.count < FEWEST_SLICES)
        sliced.count = 1;
    if (sliced.count > 1)
        slices_offer(starpu_worker_get_id(), sliced.count, ship_slices, &sliced);
    else
        ship_slices(&sliced, 0, 1);
    return true;
}

bool ship_on_gpu(const work_t *work)
{
    const shipment_t *shipment = work->subject;
    bool launched = true;
    for (int first = 0; first < shipment->legs.count && launched; first += SD_BATCH) {
        int count = min_int(SD_BATCH, shipment->legs.count - first);
        sd_batch batch;
        for (int n = 0; n < count; n++)
            batch.copies[n] = leg_copy(work, &shipment->legs.items[first + n]);
        launched = launch_copies(work->tasks, &batch, count, work->stream);
    }
    return launched;
}

bool ship_listed(const work_t *work)
{
    const shipment_t *shipment = work->subject;
    const int *list = work->buffers[shipment->ports.count];
    FOR_EACH (leg, shipment->legs) {
        listed_copy_t copy =
            parcel_listed_copy(&work->tasks->plan, leg->parcel, end_at(work, leg->from),
                               end_at(work, leg->to), list + leg->first_listed);
        if (!work->stream)
            listed_copy_on_cpu(&copy);
        else if (!launch_listed_copy(work->tasks, &copy, work->stream))
            return false;
    }
    return true;
}
