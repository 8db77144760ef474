#include "runtime/io/forcing/read_ahead.h"

#include <stdlib.h>
#include <string.h>

/* A smaller record is read in less time than a thread takes to start. */
enum { FEWEST_VALUES_AHEAD = 1 << 12 };

/* ---- Buffers ---- */

static box_t box_of(const input_target_t *target)
{
    return target->engine->functions->subdomain(target->engine, target->stored.first, false);
}

double record_buffer_bytes(const input_target_t *target)
{
    return sizeof(double) * (double)region_count(box_of(target)) * target->stored.count;
}

static box_t subdomain(engine_t *stand_in, int field, bool once)
{
    (void)field, (void)once;
    return ((record_buffer_t *)stand_in)->delivery.box;
}

static void copy_in(engine_t *stand_in, int field, box_t box, const double *values)
{
    const record_buffer_t *buffer = (record_buffer_t *)stand_in;
    box_t whole = buffer->delivery.box;
    double *own = buffer->values + (field - buffer->target->stored.first) * region_count(whole);
    int i = box.along[AXIS_I].begin;
    FOR_EACH_ROW (j, k, box)
        memcpy(own + box_position(whole, i, j, k), values + box_position(box, i, j, k),
               sizeof(double) * (size_t)range_count(box.along[AXIS_I]));
}

static void note_taken(delivery_t *delivery)
{
    char *buffer = (char *)delivery - offsetof(record_buffer_t, delivery);
    sem_post(&((record_buffer_t *)buffer)->undelivered);
}

static void await_delivery(record_buffer_t *buffer)
{
    while (sem_wait(&buffer->undelivered) != 0)
        continue; /* a signal */
}

bool record_buffer_create(record_buffer_t *buffer, const input_target_t *target)
{
    static const engine_functions_t functions = {.subdomain = subdomain, .copy_in = copy_in};
    size_t count = (size_t)record_buffer_bytes(target) / sizeof(double);
    double *values = malloc(sizeof(double) * (count + 1));
    *buffer = (record_buffer_t){{.functions = &functions}, target, values, count, .record = -1};
    buffer->delivery = (delivery_t){.field_count = target->stored.count,
                                    .box = box_of(target),
                                    .values = values,
                                    .taken = note_taken};
    sem_init(&buffer->undelivered, 0, 1);
    return values || fail("there is no memory for the forcing of '%s'", target->stored.name);
}

void record_buffer_destroy(record_buffer_t *buffer)
{
    if (!buffer->target)
        return;
    await_delivery(buffer);
    sem_destroy(&buffer->undelivered);
    free(buffer->values);
}

double *record_buffer_reuse(record_buffer_t *buffer)
{
    await_delivery(buffer);
    sem_post(&buffer->undelivered);
    buffer->record = -1;
    return buffer->values;
}

/* If the work has failed, the run's next look finds that. */
void record_buffer_deliver(record_buffer_t *buffer, int first)
{
    engine_t *engine = buffer->target->engine;
    delivery_t *delivery = &buffer->delivery;
    if (engine->functions->deliver) {
        await_delivery(buffer);
        delivery->first_field = first;
        engine->functions->deliver(engine, delivery);
    } else {
        engine->functions->wait(engine);
        for (int n = 0; n < delivery->field_count && buffer->count; n++)
            engine->functions->copy_in(engine, first + n, delivery->box,
                                       buffer->values + n * region_count(delivery->box));
    }
    for (int n = 0; n < delivery->field_count; n++)
        engine->functions->field_changed(engine, first + n);
}

/* ---- The thread ---- */

bool read_ahead_create(read_ahead_t *ahead, collection_t *collection, const input_target_t *target,
                       int buffer_count)
{
    *ahead = (read_ahead_t){.collection = collection, .buffer_count = buffer_count};
    for (int n = 0; n < buffer_count; n++)
        if (!record_buffer_create(&ahead->buffers[n], target))
            return false;
    return true;
}

void read_ahead_rest(read_ahead_t *ahead)
{
    if (ahead->filling)
        pthread_join(ahead->thread, NULL);
    ahead->filling = NULL;
}

void read_ahead_forget(read_ahead_t *ahead)
{
    read_ahead_rest(ahead);
    for (int n = 0; n < ahead->buffer_count; n++)
        record_buffer_reuse(&ahead->buffers[n]);
}

void read_ahead_destroy(read_ahead_t *ahead)
{
    read_ahead_rest(ahead);
    for (int n = 0; n < ahead->buffer_count; n++)
        record_buffer_destroy(&ahead->buffers[n]);
}

/* The buffer that holds a record; or else the one that has been unused longest, made free. */
static record_buffer_t *choose_buffer(read_ahead_t *ahead, int record)
{
    read_ahead_rest(ahead);
    record_buffer_t *chosen = ahead->buffers;
    for (int n = 1; n < ahead->buffer_count && chosen->record != record; n++)
        if (ahead->buffers[n].record == record || ahead->buffers[n].used_at < chosen->used_at)
            chosen = &ahead->buffers[n];
    if (chosen->record != record)
        record_buffer_reuse(chosen);
    chosen->used_at = ++ahead->requests;
    return chosen;
}

static bool fill(read_ahead_t *ahead, record_buffer_t *buffer, int record)
{
    if (!collection_fill(ahead->collection, record, &buffer->stand_in))
        return false;
    buffer->record = record;
    return true;
}

record_buffer_t *read_ahead_get(read_ahead_t *ahead, int record)
{
    record_buffer_t *buffer = choose_buffer(ahead, record);
    return buffer->record == record || fill(ahead, buffer, record) ? buffer : NULL;
}

static void *fill_beside(void *argument)
{
    read_ahead_t *ahead = argument;
    fill(ahead, ahead->filling, ahead->wanted);
    return NULL;
}

void read_ahead_start(read_ahead_t *ahead, int record)
{
    if (record < 0 || ahead->buffers[0].count < FEWEST_VALUES_AHEAD)
        return;
    record_buffer_t *buffer = choose_buffer(ahead, record);
    if (buffer->record == record)
        return;
    ahead->filling = buffer;
    ahead->wanted = record;
    if (pthread_create(&ahead->thread, NULL, fill_beside, ahead) != 0)
        ahead->filling = NULL;
}
