#include "runtime/io/output/record_file.h"

#include <stdlib.h>

/* A kill can divide a write only between pages, and a power cut only between sectors. No dataset's
 * block lies in two sectors. So if there are too many datasets for one page, the worst outcome is
 * that some of them lack the last records, which netCDF then shows as missing. */
enum { PAGE_BYTES = 4096, SECTOR_BYTES = 512 };

static uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

/* ---- Opening ---- */

/* Finds the first of the dataspace's lengths, and in the layout the root and the chunks' shape. */
static bool find_numbers(dataset_t *dataset, size_t header_size)
{
    enum { FLAGS_AT = 3, IS_SHARED = 0x02, LAYOUT_VERSION = 3, CHUNKED = 2 };
    enum { ROOT_AT = 3, SHAPE_AT = 11, OLD_LENGTHS_AT = 8, LENGTHS_AT = 4 };
    if (dataset->messages.count != 2)
        return false;
    const hdf5_message_t *space = &dataset->messages.items[0], *layout = space + 1;
    if (space->size < header_size + OLD_LENGTHS_AT + 8 || space->bytes[FLAGS_AT] & IS_SHARED ||
        layout->size < header_size + SHAPE_AT + 4)
        return false;
    uint8_t *extent = space->bytes + header_size, *storage = layout->bytes + header_size;
    dataset->index.rank = extent[1];
    dataset->length = extent + (extent[0] == 1 ? OLD_LENGTHS_AT : LENGTHS_AT);
    dataset->root = storage + ROOT_AT;
    dataset->records_in_chunk = hdf5_get(storage + SHAPE_AT, 4);
    return storage[0] == LAYOUT_VERSION && storage[1] == CHUNKED && dataset->records_in_chunk;
}

static bool read_dataset(record_file_t *file, int number, uint64_t header)
{
    dataset_t *dataset = &file->datasets[number];
    hdf5_object_t *object = &file->objects[number];
    dataset->index.file = &file->hdf5;
    if (!hdf5_read_object(&file->hdf5, header, object))
        return false;
    hdf5_take_messages(file->hdf5.arena, object, MESSAGE_DATASPACE, &dataset->messages);
    hdf5_take_messages(file->hdf5.arena, object, MESSAGE_LAYOUT, &dataset->messages);
    size_t size = hdf5_block_size(&dataset->messages);
    if (file->page_size % SECTOR_BYTES + size > SECTOR_BYTES)
        file->page_size = round_up(file->page_size, SECTOR_BYTES);
    dataset->place = file->page_size;
    file->page_size += size;
    return find_numbers(dataset, (size_t)object->header_size) || hdf5_refuse(&file->hdf5);
}

static hdf5_block_t block_in_page(uint64_t page, const dataset_t *dataset)
{
    return (hdf5_block_t){page + dataset->place, hdf5_block_size(&dataset->messages)};
}

/* A new file has none, nor has one of the first release or one that a tool has copied. */
static uint64_t find_page(const record_file_t *file)
{
    uint64_t page = file->datasets[0].messages.items[0].block.address;
    for (int n = 0; n < file->dataset_count; n++) {
        hdf5_block_t expected = block_in_page(page, &file->datasets[n]);
        FOR_EACH (message, file->datasets[n].messages)
            if (message->block.address != expected.address || message->block.size != expected.size)
                return NO_ADDRESS;
    }
    return page % PAGE_BYTES ? NO_ADDRESS : page;
}

bool record_file_open(record_file_t *file, const uint64_t *headers, int count)
{
    arena_t *arena = file->hdf5.arena;
    file->dataset_count = count;
    file->datasets = ARENA_NEW(arena, dataset_t, count);
    file->objects = ARENA_NEW(arena, hdf5_object_t, count);
    for (int n = 0; n < count; n++)
        if (!read_dataset(file, n, headers[n]))
            return false;
    file->page = ARENA_NEW(arena, uint8_t, file->page_size);
    file->page_address = find_page(file);
    return true;
}

/* ---- The commit page ---- */

static bool write_page(const record_file_t *file)
{
    for (int n = 0; n < file->dataset_count; n++)
        hdf5_fill_block(file->page + file->datasets[n].place, &file->datasets[n].messages);
    return hdf5_write(&file->hdf5, file->page_address, file->page, file->page_size);
}

/* The page starts with what the headers say, so it does not matter how many point to it yet. */
static bool make_page(record_file_t *file)
{
    file->hdf5.end = round_up(file->hdf5.end, PAGE_BYTES);
    file->page_address = hdf5_allocate(&file->hdf5, file->page_size);
    for (int n = 0; n < file->dataset_count; n++)
        hdf5_continue_at(file->hdf5.arena, &file->objects[n],
                         block_in_page(file->page_address, &file->datasets[n]));
    return write_page(file) &&
           hdf5_rewrite_objects(&file->hdf5, file->objects, file->dataset_count);
}

static bool show_records(const record_file_t *file)
{
    for (int n = 0; n < file->dataset_count; n++) {
        hdf5_put(file->datasets[n].length, 8, file->records);
        hdf5_put(file->datasets[n].root, 8, chunk_index_root(&file->datasets[n].index));
    }
    return write_page(file);
}

/* ---- Changes ---- */

static bool write_entries(record_file_t *file)
{
    for (dataset_t *dataset = file->datasets; dataset < file->datasets + file->dataset_count;
         dataset++)
        if (!chunk_index_write_entries(&dataset->index,
                                       round_up(file->records, dataset->records_in_chunk)))
            return false;
    return true;
}

static bool write_counts(record_file_t *file)
{
    for (int n = 0; n < file->dataset_count; n++)
        if (!chunk_index_write_counts(&file->datasets[n].index))
            return false;
    return true;
}

/* Each step makes readers able to find more, but only the last makes them look for it. */
bool record_file_commit(record_file_t *file)
{
    return write_entries(file) && hdf5_grow(&file->hdf5) && write_counts(file) &&
           hdf5_barrier(&file->hdf5) && show_records(file);
}

static int by_falling_address(const void *first, const void *second)
{
    uint64_t a = ((const hdf5_block_t *)first)->address,
             b = ((const hdf5_block_t *)second)->address;
    return (a < b) - (a > b);
}

/* Only space at the end of the file can be given back. */
static void give_back(hdf5_file_t *file, freed_space_t *freed)
{
    if (freed->blocks.count)
        qsort(freed->blocks.items, (size_t)freed->blocks.count, sizeof(hdf5_block_t),
              by_falling_address);
    FOR_EACH (block, freed->blocks)
        if (block->address + hdf5_padded(block->size) == file->end)
            file->end = block->address;
}

/* The steps of a commit, backwards. */
bool record_file_cut(record_file_t *file, uint64_t records)
{
    freed_space_t freed = {0};
    bool well = true;
    for (int n = 0; n < file->dataset_count && well; n++)
        well = chunk_index_load(&file->datasets[n].index, hdf5_get(file->datasets[n].root, 8),
                                records, &freed);
    file->records = records;
    well = well && (file->page_address != NO_ADDRESS || make_page(file)) && show_records(file) &&
           hdf5_barrier(&file->hdf5) && write_entries(file) && write_counts(file);
    give_back(&file->hdf5, &freed);
    arena_free(&freed.arena);
    return well && hdf5_shrink(&file->hdf5);
}

bool record_file_take_attributes(record_file_t *file, uint64_t holder)
{
    static const int types[] = {MESSAGE_ATTRIBUTE_INFO, MESSAGE_ATTRIBUTE};
    hdf5_object_t root, source;
    if (!hdf5_read_object(&file->hdf5, file->hdf5.root, &root) ||
        !hdf5_read_object(&file->hdf5, holder, &source))
        return false;
    for (int n = 0; n < COUNT_OF(types); n++) {
        hdf5_take_messages(file->hdf5.arena, &root, types[n], &(hdf5_messages_t){0});
        hdf5_take_messages(file->hdf5.arena, &source, types[n], &root.messages);
    }
    return (root.header_size == source.header_size || hdf5_refuse(&file->hdf5)) &&
           hdf5_rewrite_objects(&file->hdf5, &root, 1);
}
