/* A digest of the values that an input gives its fields. The input is read into a stand-in for the
 * engine, which adds up a hash of each value and its place. So the digest does not depend on the
 * ranks, or on how the file stores the values. */
#ifndef SUNDOG_RUNTIME_IO_RESTART_DIGEST_H
#define SUNDOG_RUNTIME_IO_RESTART_DIGEST_H

#include "runtime/io/collection/collection.h"

typedef struct digester {
    engine_t base; /* to read into */
    engine_t *engine;
    const ncvar_t *stored;
    bool fills; /* the values go on to the engine */
    uint64_t sum;
} digester_t;

digester_t digester_make(engine_t *engine, const ncvar_t *stored, bool fills);

/* Collective. Checkpoints hold this number, so it must not change. */
uint64_t digester_finish(digester_t *digester, sundog_context *context);

/* Collective. A digest of a request and the bytes of its files, wherever they are. Large files are
 * too slow to read, so their first bytes, sizes and times of change stand for them. */
uint64_t digest_files(sundog_context *context, const collection_t *collection);

#endif
