/* Adding records to a netCDF-4 file, and dropping them, so that the file is whole after every
 * write.
 *
 * The HDF5 library cannot do that: it updates its index in place, in several writes that depend on
 * each other. So this module writes the file's bytes itself. New chunks and new nodes of the index
 * go past the end of the file, and entries are only added to old nodes. Readers take no notice of
 * any of it, because they go by the lengths of the datasets.
 *
 * Those lengths, and the roots of the indices, are moved out of the datasets' headers into one page
 * of the file, the commit page. A commit writes that page last, and so shows the new records of all
 * variables at once. Its cost does not depend on the length of the file. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_RECORD_FILE_H
#define SUNDOG_RUNTIME_IO_OUTPUT_RECORD_FILE_H

#include "runtime/io/output/chunk_index.h"

typedef struct dataset {
    chunk_index_t index;
    uint64_t records_in_chunk;
    hdf5_messages_t messages; /* its dataspace and its layout */
    uint8_t *length, *root;   /* in those */
    size_t place;             /* of their block, in the commit page */
} dataset_t;

typedef struct record_file {
    hdf5_file_t hdf5;
    uint64_t records; /* that are whole, and that the next commit will show */
    int dataset_count;
    dataset_t *datasets;

    hdf5_object_t *objects; /* of the datasets, without those two messages */
    uint64_t page_address;  /* NO_ADDRESS until the file has a commit page */
    uint8_t *page;
    size_t page_size;
} record_file_t;

/* Reads the headers at these addresses, of all the datasets that have records. It writes nothing.
 * The caller has loaded `hdf5`. */
bool record_file_open(record_file_t *file, const uint64_t *headers, int count);

/* Keeps so many records, and gives back the space of the others. This comes before any record is
 * added, or straight after a commit. */
bool record_file_cut(record_file_t *file, uint64_t records);

/* Shows the records whose chunks have been written and added to the datasets' indices. After a
 * failure here, the file must be left alone. */
bool record_file_commit(record_file_t *file);

/* Replaces the file's global attributes by those of the object at this address. */
bool record_file_take_attributes(record_file_t *file, uint64_t holder);

#endif
