/* What rank 0 finds out about an output stream's file through the HDF5 library, which only reads
 * it. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_SURVEY_H
#define SUNDOG_RUNTIME_IO_OUTPUT_SURVEY_H

#include "runtime/io/hdf5/format.h"
#include "runtime/io/output/stream.h"

/* The datasets that have records: the stream's stamps, and then its variables. */
static inline int survey_dataset_count(const stream_t *stream)
{
    return stream->stamps.count + stream->variables.count;
}

/* Gives the address of each one's header. Fails unless they are stored as this run would. */
bool survey_datasets(const stream_t *stream, const hdf5_file_t *file, uint64_t *headers);

/* Finds the last record that is not after this step. */
bool survey_records(const stream_t *stream, const hdf5_file_t *file, int64_t step,
                    last_record_t *last);

/* Writes an object past the end of the file that has the file's global attributes, but with other
 * texts for some of them. Gives its address. */
bool survey_copy_attributes(hdf5_file_t *file, const attributes_t *texts, uint64_t *holder);

#endif
