/* Continues arbitrary bytes as an output's HDF5 file and as a CSV series. Either may be refused,
 * but neither may crash, hang or leak. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/io/output/record_file.h"
#include "runtime/io/series/file.h"
#include "support/disk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void continue_dataset(int descriptor, uint64_t header, uint64_t records)
{
    arena_t arena = {0};
    record_file_t file = {.hdf5 = {.arena = &arena, .path = "fuzz", .descriptor = descriptor}};
    uint64_t start[UINT8_MAX] = {records};
    bool well = hdf5_load(&file.hdf5) && record_file_open(&file, &header, 1) &&
                record_file_cut(&file, records);
    for (; well && file.records < records + 70; start[0] = ++file.records)
        well = chunk_index_add(&file.datasets[0].index, start,
                               (stored_chunk_t){hdf5_allocate(&file.hdf5, 8), 8, 0});
    if (well && record_file_commit(&file))
        record_file_take_attributes(&file, header);
    arena_free(&arena);
}

static void continue_csv(int descriptor, size_t size)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
    const program_t program = {0};
    const point_list_t list = {.name = "gauges",
                               .points = {&(point_t){.name = "1"}, 1, 1},
                               .series = {&(const char *){"top"}, 1, 1}};
    series_file_t file = {.program = &program,
                          .list = &list,
                          .path = path,
                          .descriptor = descriptor,
                          .last = {.step = -1, .samples = &(double){0}}};
    SERIES_CSV.inspect(&file, (off_t)size, 40, 0);
    arena_free(&file.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("fuzz", 0);
    if (disk_write(descriptor, data, size, 0)) {
        continue_csv(descriptor, size);
        for (const uint8_t *at = data; (at = memmem(at, size - (size_t)(at - data), "OHDR", 4));
             at++)
            continue_dataset(descriptor, (uint64_t)(at - data), data[size - 1]);
    }
    close(descriptor);
    return 0;
}
