#include "runtime/gpu/launch_queue.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    SLOTS = 512,
    SIGHTINGS = 3,         /* of a group, after which its recording has a fair chance to pay */
    GROUP_BYTES = 1 << 17, /* of arguments */
    GROUP_ARGUMENTS = 1 << 12
};

typedef struct slot {
    XXH128_hash_t digest;
    int sightings;
    void *graph;
} slot_t;

struct launch_queue {
    const gpu_driver_t *driver;
    int count, argument_count;
    size_t byte_count;
    gpu_launch_t launches[GPU_GROUP_LENGTH];
    slot_t slots[SLOTS];
    gpu_argument_t arguments[GROUP_ARGUMENTS];
    char bytes[GROUP_BYTES]; /* all that tells one group from another */
};

launch_queue_t *launch_queue_create(const gpu_driver_t *driver)
{
    launch_queue_t *queue = calloc(1, sizeof(launch_queue_t));
    if (queue)
        queue->driver = driver;
    return queue;
}

void gpu_queue_destroy(launch_queue_t *queue)
{
    for (int n = 0; queue && n < SLOTS; n++)
        if (queue->slots[n].graph)
            queue->driver->forget(queue->slots[n].graph);
    free(queue);
}

/* The graph of the full group, or NULL. A group that is seen once only wears down the count of the
 * one in its slot, so a stream of such groups does not drive out those that repeat. */
static void *find_graph(launch_queue_t *queue)
{
    XXH128_hash_t digest = XXH3_128bits(queue->bytes, queue->byte_count);
    slot_t *slot = &queue->slots[digest.low64 % SLOTS];
    if (!XXH128_isEqual(slot->digest, digest)) {
        if (--slot->sightings > 0)
            return NULL;
        if (slot->graph)
            queue->driver->forget(slot->graph);
        *slot = (slot_t){.digest = digest};
    }
    slot->sightings += slot->sightings < SIGHTINGS;
    if (!slot->graph && slot->sightings == SIGHTINGS)
        slot->graph = queue->driver->record(queue->launches, queue->count);
    return slot->graph;
}

bool launch_queue_flush(launch_queue_t *queue, void *stream)
{
    void *graph = queue->count == GPU_GROUP_LENGTH ? find_graph(queue) : NULL;
    bool well = !graph || queue->driver->replay(graph, stream);
    for (int n = 0; n < queue->count && well && !graph; n++)
        well = queue->driver->launch(&queue->launches[n], stream);
    queue->count = queue->argument_count = 0;
    queue->byte_count = 0;
    return well;
}

static size_t argument_bytes(const gpu_argument_t *argument)
{
    return argument->size ? argument->size : sizeof(void *);
}

static const void *keep(launch_queue_t *queue, const void *value, size_t size)
{
    queue->byte_count += size;
    return memcpy(queue->bytes + queue->byte_count - size, value, size);
}

bool launch_queue_add(launch_queue_t *queue, const gpu_launch_t *launch, void *stream)
{
    size_t bytes = sizeof(launch->kernel) + sizeof(launch->shape);
    for (int n = 0; n < launch->count; n++)
        bytes += argument_bytes(&launch->arguments[n]);
    if (queue->byte_count + bytes > GROUP_BYTES ||
        queue->argument_count + launch->count > GROUP_ARGUMENTS)
        return launch_queue_flush(queue, stream) && queue->driver->launch(launch, stream);
    gpu_launch_t *own = &queue->launches[queue->count++];
    *own = *launch;
    own->arguments = &queue->arguments[queue->argument_count];
    keep(queue, &launch->kernel, sizeof(launch->kernel));
    keep(queue, &launch->shape, sizeof(launch->shape));
    for (const gpu_argument_t *each = launch->arguments; each < launch->arguments + launch->count;
         each++)
        queue->arguments[queue->argument_count++] =
            (gpu_argument_t){keep(queue, each->value, argument_bytes(each)), each->size};
    return queue->count < GPU_GROUP_LENGTH || launch_queue_flush(queue, stream);
}
