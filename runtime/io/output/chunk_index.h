/* The index of a dataset's chunks, which HDF5 keeps in a B-tree (its version 1).
 *
 * Chunks are added in the order of their keys, so only the path from the root to the last leaf ever
 * changes, and only that is held in memory. A full node is never split: the next entry starts a new
 * one. So no entry moves, and a reader finds the old chunks whichever writes have happened.
 *
 * A node's entries are written first, and the count in its header later. Until then, readers do not
 * see them. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_CHUNK_INDEX_H
#define SUNDOG_RUNTIME_IO_OUTPUT_CHUNK_INDEX_H

#include "runtime/io/hdf5/format.h"

enum { MOST_INDEX_LEVELS = 12, NODE_HEADER_BYTES = 24 };

typedef struct stored_chunk {
    uint64_t address;
    uint32_t size, skipped; /* a bit for each filter that it has not been through */
} stored_chunk_t;

typedef struct index_node {
    uint64_t address;
    uint8_t *bytes;
    bool changed;
} index_node_t;

typedef struct node_header {
    uint64_t address;
    uint8_t bytes[NODE_HEADER_BYTES];
} node_header_t;

/* It starts with its first two members, and empty. */
typedef struct chunk_index {
    hdf5_file_t *file;
    int rank; /* of the dataset, whose first dimension counts records */
    int depth;
    index_node_t path[MOST_INDEX_LEVELS]; /* from the leaf up */
    LIST(node_header_t) unwritten;
} chunk_index_t;

/* The parts of a file that are no longer used. It starts as {0}. */
typedef struct freed_space {
    arena_t arena;
    LIST(hdf5_block_t) blocks;
} freed_space_t;

/* Reads the tree at `root`, less the chunks that start at or after a record. It writes nothing. */
bool chunk_index_load(chunk_index_t *index, uint64_t root, uint64_t records, freed_space_t *freed);

/* `start` is the chunk's first index along each dimension. */
bool chunk_index_add(chunk_index_t *index, const uint64_t *start, stored_chunk_t chunk);

/* Each is NO_ADDRESS if the index is empty. */
uint64_t chunk_index_root(const chunk_index_t *index);
uint64_t chunk_index_last(const chunk_index_t *index);

/* The two halves of writing the changes. The next chunk will start at `next_record`. */
bool chunk_index_write_entries(chunk_index_t *index, uint64_t next_record);
bool chunk_index_write_counts(chunk_index_t *index);

#endif
