#include "runtime/io/output/capture.h"

#include <math.h>

static void note_taken(snapshot_t *snapshot, bool sound)
{
    capture_t *capture = (capture_t *)((char *)snapshot - offsetof(capture_t, snapshot));
    capture->sound = sound;
    writer_let_go(&capture->job);
}

void capture_copy(capture_t *capture, engine_t *engine, const program_t *program, int first,
                  int end)
{
    enum { SLAB_POINTS = 1 << 16 };
    arena_t scratch = {0};
    double *slab = NULL;
    for (int number = first; number < end; number++) {
        const snapshot_part_t *part = &capture->snapshot.parts[number];
        if (number == 0 || part[-1].field != part->field)
            engine_want_field(engine, part->field);
        sundog_type type = program->fields.items[part->field].type;
        int64_t done = 0;
        for (box_t box = region_nothing(); slab_next(part->box, SLAB_POINTS, &box);) {
            slab = slab ? slab : ARENA_NEW(&scratch, double, SLAB_POINTS);
            engine->functions->copy_out(engine, part->field, box, slab);
            for (int64_t n = 0, count = region_count(box); n < count; n++)
                element_store(type, part->values, done++, isnan(slab[n]) ? NAN : slab[n]);
        }
    }
    arena_free(&scratch);
}

void capture_start(capture_t *capture, engine_t *engine, const program_t *program)
{
    writer_queue(&capture->job);
    capture->snapshot.taken = note_taken;
    if (engine->functions->snapshot) {
        engine->functions->snapshot(engine, &capture->snapshot);
        return;
    }
    bool sound = engine->functions->wait(engine);
    capture_copy(capture, engine, program, 0, capture->snapshot.part_count);
    note_taken(&capture->snapshot, sound);
}
