/* A node has a header, and then keys and children in turn. A key is the size and the skipped
 * filters of a chunk, and its start. One more key ends the node, and bounds all that is below it.
 */
#include "runtime/io/output/chunk_index.h"

#include <string.h>

enum { FANOUT = 64, MOST_RANK = 32 };
enum { LEVEL_AT = 5, COUNT_AT = 6, LEFT_AT = 8, RIGHT_AT = 16 }; /* in a header */
enum { SKIPPED_AT = 4, START_AT = 8 };                           /* in a key */

/* A start has one more index than the dataset has dimensions, which is always 0. */
#define KEY_BYTES(rank) (START_AT + 8 * ((size_t)(rank) + 1))

static const char NODE_START[LEVEL_AT] = {'T', 'R', 'E', 'E', 1};

static size_t key_size(const chunk_index_t *index)
{
    return KEY_BYTES(index->rank);
}

static size_t node_size(const chunk_index_t *index)
{
    return NODE_HEADER_BYTES + FANOUT * (key_size(index) + 8) + key_size(index);
}

static uint8_t *key_at(const chunk_index_t *index, const index_node_t *node, int number)
{
    return node->bytes + NODE_HEADER_BYTES + (size_t)number * (key_size(index) + 8);
}

static uint64_t child_at(const chunk_index_t *index, const index_node_t *node, int number)
{
    return hdf5_get(key_at(index, node, number) + key_size(index), 8);
}

static int count_of(const index_node_t *node)
{
    return (int)hdf5_get(node->bytes + COUNT_AT, 2);
}

static void set_number(index_node_t *node, int at, int size, uint64_t number)
{
    node->changed = node->changed || hdf5_get(node->bytes + at, size) != number;
    hdf5_put(node->bytes + at, size, number);
}

static index_node_t *node_of_level(chunk_index_t *index, int level)
{
    index_node_t *node = &index->path[level];
    if (!node->bytes)
        node->bytes = ARENA_NEW(index->file->arena, uint8_t, node_size(index));
    return node;
}

uint64_t chunk_index_root(const chunk_index_t *index)
{
    return index->depth ? index->path[index->depth - 1].address : NO_ADDRESS;
}

uint64_t chunk_index_last(const chunk_index_t *index)
{
    return index->depth ? child_at(index, index->path, count_of(index->path) - 1) : NO_ADDRESS;
}

/* ---- Loading ---- */

static bool read_node(const chunk_index_t *index, index_node_t *node, uint64_t address, int level)
{
    node->address = address;
    node->changed = false;
    return hdf5_read(index->file, address, node->bytes, node_size(index)) &&
           ((memcmp(node->bytes, NODE_START, LEVEL_AT) == 0 && node->bytes[LEVEL_AT] == level &&
             count_of(node) <= FANOUT) ||
            hdf5_refuse(index->file));
}

static void note_freed(freed_space_t *freed, uint64_t address, uint64_t size)
{
    LIST_PUSH(&freed->arena, freed->blocks, {address, size});
}

/* Notes all that lies below a node's entries from `first` on. The lower levels of the path serve as
 * buffers. A node that a crash has left unreadable only wastes its space. */
static void drop_entries(chunk_index_t *index, int level, int first, freed_space_t *freed)
{
    const index_node_t *node = &index->path[level];
    /* No sound tree has more entries than the file has words. */
    for (int n = first; n < count_of(node) && (uint64_t)freed->blocks.count < index->file->end / 8;
         n++) {
        uint64_t child = child_at(index, node, n);
        note_freed(freed, child, level ? node_size(index) : hdf5_get(key_at(index, node, n), 4));
        if (level && read_node(index, node_of_level(index, level - 1), child, level - 1))
            drop_entries(index, level - 1, 0, freed);
    }
}

/* Returns how many entries are left. */
static int cut_node(chunk_index_t *index, int level, uint64_t records, freed_space_t *freed)
{
    index_node_t *node = &index->path[level];
    int kept = 0;
    while (kept < count_of(node) && hdf5_get(key_at(index, node, kept) + START_AT, 8) < records)
        kept++;
    drop_entries(index, level, kept, freed);
    set_number(node, COUNT_AT, 2, (uint64_t)kept);
    set_number(node, RIGHT_AT, 8, NO_ADDRESS);
    return kept;
}

bool chunk_index_load(chunk_index_t *index, uint64_t root, uint64_t records, freed_space_t *freed)
{
    uint8_t top = 0;
    index->depth = index->unwritten.count = 0;
    if (root == NO_ADDRESS)
        return true;
    if (index->rank > MOST_RANK || !hdf5_read(index->file, root + LEVEL_AT, &top, 1) ||
        top >= MOST_INDEX_LEVELS - 1)
        return hdf5_refuse(index->file);
    uint64_t address = root;
    for (int level = top; level >= 0; level--) {
        if (!read_node(index, node_of_level(index, level), address, level))
            return false;
        int kept = cut_node(index, level, records, freed);
        /* The root is the highest node that has a choice of children, or else the leaf. */
        if (!index->depth && kept > (level > 0))
            index->depth = level + 1;
        if (!index->depth)
            note_freed(freed, address, node_size(index));
        if (!kept)
            return level == top || hdf5_refuse(index->file);
        address = child_at(index, &index->path[level], kept - 1);
    }
    return true;
}

/* ---- Adding ---- */

static bool write_entries(chunk_index_t *index, index_node_t *node, const uint8_t *bound)
{
    memcpy(key_at(index, node, count_of(node)), bound, key_size(index));
    node_header_t header = {.address = node->address};
    memcpy(header.bytes, node->bytes, NODE_HEADER_BYTES);
    LIST_PUSH(index->file->arena, index->unwritten, header);
    node->changed = false;
    return hdf5_write(index->file, node->address + NODE_HEADER_BYTES,
                      node->bytes + NODE_HEADER_BYTES, node_size(index) - NODE_HEADER_BYTES);
}

static void start_node(chunk_index_t *index, int level, uint64_t address, uint64_t left)
{
    index_node_t *node = node_of_level(index, level);
    node->address = address;
    memset(node->bytes, 0, node_size(index));
    memcpy(node->bytes, NODE_START, LEVEL_AT);
    set_number(node, LEVEL_AT, 1, (uint64_t)level);
    set_number(node, LEFT_AT, 8, left);
    set_number(node, RIGHT_AT, 8, NO_ADDRESS);
}

static bool insert(chunk_index_t *index, int level, const uint8_t *key, uint64_t child);

/* Writes a full node, and puts an empty one beside it. A full root first gets a parent. */
static bool start_sibling(chunk_index_t *index, int level, const uint8_t *key)
{
    index_node_t *node = &index->path[level];
    if (level + 1 == index->depth &&
        !insert(index, level + 1, key_at(index, node, 0), node->address))
        return false;
    uint64_t sibling = hdf5_allocate(index->file, node_size(index));
    set_number(node, RIGHT_AT, 8, sibling);
    if (!write_entries(index, node, key))
        return false;
    start_node(index, level, sibling, node->address);
    return insert(index, level + 1, key, sibling);
}

static bool insert(chunk_index_t *index, int level, const uint8_t *key, uint64_t child)
{
    if (level == MOST_INDEX_LEVELS)
        return hdf5_refuse(index->file);
    index_node_t *node = &index->path[level];
    if (level == index->depth)
        start_node(index, index->depth++, hdf5_allocate(index->file, node_size(index)), NO_ADDRESS);
    else if (count_of(node) == FANOUT && !start_sibling(index, level, key))
        return false;
    int count = count_of(node);
    hdf5_put(mempcpy(key_at(index, node, count), key, key_size(index)), 8, child);
    set_number(node, COUNT_AT, 2, (uint64_t)count + 1);
    return true;
}

static bool comes_last(const chunk_index_t *index, const uint64_t *start)
{
    const uint8_t *last = key_at(index, index->path, count_of(index->path) - 1) + START_AT;
    for (int n = 0; n < index->rank; n++, last += 8)
        if (start[n] != hdf5_get(last, 8))
            return start[n] > hdf5_get(last, 8);
    return false;
}

bool chunk_index_add(chunk_index_t *index, const uint64_t *start, stored_chunk_t chunk)
{
    uint8_t key[KEY_BYTES(MOST_RANK)] = {0};
    hdf5_put(key, 4, chunk.size);
    hdf5_put(key + SKIPPED_AT, 4, chunk.skipped);
    for (int n = 0; n < index->rank; n++)
        hdf5_put(key + START_AT + 8 * n, 8, start[n]);
    return (!index->depth || comes_last(index, start) || hdf5_refuse(index->file)) &&
           insert(index, 0, key, chunk.address);
}

/* ---- Writing ---- */

/* A change in one node moves the bound of all on the path. */
bool chunk_index_write_entries(chunk_index_t *index, uint64_t next_record)
{
    uint8_t bound[KEY_BYTES(MOST_RANK)] = {0};
    hdf5_put(bound + START_AT, 8, next_record);
    bool changed = false, well = true;
    for (int level = 0; level < index->depth; level++)
        changed = changed || index->path[level].changed;
    for (int level = 0; level < index->depth && changed; level++)
        well = well && write_entries(index, &index->path[level], bound);
    return well;
}

/* Children come before their parents in the list. */
bool chunk_index_write_counts(chunk_index_t *index)
{
    FOR_EACH (header, index->unwritten)
        if (!hdf5_write(index->file, header->address, header->bytes, NODE_HEADER_BYTES))
            return false;
    index->unwritten.count = 0;
    return true;
}
