/* The chunks of a variable, and their compression.
 *
 * Ranks compress chunks themselves, into just the bytes that HDF5's filters would give. That
 * spreads the work, and lets each chunk skip filters: one that ZFP cannot keep within its bound, as
 * when it has NaNs, is rounded and deflated instead. */
#ifndef SUNDOG_RUNTIME_IO_CODEC_H
#define SUNDOG_RUNTIME_IO_CODEC_H

#include "runtime/io/variables.h"

enum { MOST_FILTERS = 2, ZFP_PARAMETERS = 6 };

typedef struct codec {
    sundog_type type;
    int shape[AXIS_COUNT]; /* of a chunk */
    int level;             /* of deflation, or 0 */
    double error;          /* that values may have, or 0 */
    int filter_count, filters[MOST_FILTERS];
    int parameter_count;
    unsigned parameters[ZFP_PARAMETERS];
} codec_t;

codec_t codec_make(const stored_t *stored, int level, double error);

size_t codec_chunk_bytes(const codec_t *codec);

/* Gives netCDF's status. The caller has the lock on files. */
int codec_define(const codec_t *codec, int file, int variable);

typedef struct encoded {
    uint64_t skipped; /* a bit for each filter */
    unsigned char bytes[];
} encoded_t;

/* The bytes that an encoded_t must have room for, itself included. */
size_t codec_room(const codec_t *codec);

/* Returns the bytes of `result`, itself included. It overwrites the chunk, and as much scratch. */
size_t codec_encode(const codec_t *codec, void *chunk, void *scratch, encoded_t *result);

/* Lets netCDF define and read ZFP without a plugin. The caller has the lock on files. */
void codec_register(void);

#endif
