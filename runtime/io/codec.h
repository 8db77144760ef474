/* The shape of a variable's HDF5 chunks, and their compression with deflate or ZFP.
 *
 * Ranks compress chunks themselves, into exactly the bytes that HDF5's filters would give. That
 * spreads the work, and lets each chunk skip filters: one that ZFP cannot keep within its error
 * bound, as when it has NaNs, is rounded and deflated instead. */
#ifndef SUNDOG_RUNTIME_IO_CODEC_H
#define SUNDOG_RUNTIME_IO_CODEC_H

#include "runtime/io/ncvar.h"

enum { MOST_FILTERS = 2, ZFP_PARAMETERS = 6 };

typedef struct codec {
    sundog_type type;
    int shape[AXIS_COUNT]; /* of a chunk */
    int rank;
    size_t lengths[1 + MOST_DIMENSIONS]; /* the same by dimension of the variable, time first */
    int level;                           /* of deflation, or 0 */
    double error;                        /* the bound on the absolute error, or 0 if lossless */
    int filter_count, filters[MOST_FILTERS];
    int parameter_count;
    unsigned parameters[ZFP_PARAMETERS];
} codec_t;

codec_t codec_make(const ncvar_t *stored, int level, double error);

size_t codec_chunk_bytes(const codec_t *codec);

/* Declares a variable's chunks and filters. */
void codec_define(const codec_t *codec, ncfile_t *file, int variable);

typedef struct encoded {
    uint64_t skipped; /* a bit for each filter */
    unsigned char bytes[];
} encoded_t;

/* The bytes that an encoded_t must have room for, itself included; a multiple of 8. */
size_t codec_room(const codec_t *codec);

/* Returns the size of `result`, with its header. It overwrites `chunk`, and `scratch` of that size.
 */
size_t codec_encode(const codec_t *codec, void *chunk, void *scratch, encoded_t *result);

/* Lets netCDF define and read ZFP without a plugin. The caller holds the netCDF lock. */
void codec_register(void);

#endif
