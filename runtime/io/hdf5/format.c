#include "runtime/io/hdf5/format.h"

#include <string.h>
#include <unistd.h>

#include "support/disk.h"
#include "support/error.h"

enum { SIGNATURE_BYTES = 4, CHECKSUM_BYTES = 4, CONTINUATION_BYTES = 16 };
enum { MESSAGE_PADDING = 0x00, MESSAGE_CONTINUATION = 0x10 };

/* The flags of an object header, which say what its prefix and its messages hold. */
enum { FLAGS_AT = 5, WIDTH_BITS = 0x03, HAS_ORDER = 0x04, HAS_LIMITS = 0x10, HAS_TIMES = 0x20 };

uint64_t hdf5_get(const uint8_t *bytes, int size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

void hdf5_put(uint8_t *bytes, int size, uint64_t number)
{
    for (int n = 0; n < size; n++, number >>= 8)
        bytes[n] = (uint8_t)number;
}

/* ---- The checksum, which is Bob Jenkins's lookup3 ---- */

static uint32_t rotate(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static void mix(uint32_t state[3])
{
    static const int turns[] = {4, 6, 8, 16, 19, 4};
    for (int n = 0; n < COUNT_OF(turns); n++) {
        uint32_t *last = &state[(n + 2) % 3];
        state[n % 3] = (state[n % 3] - *last) ^ rotate(*last, turns[n]);
        *last += state[(n + 1) % 3];
    }
}

static void mix_finally(uint32_t state[3])
{
    static const int turns[] = {14, 11, 25, 16, 4, 14, 24};
    for (int n = 0; n < COUNT_OF(turns); n++) {
        uint32_t other = state[(n + 1) % 3];
        state[(n + 2) % 3] = (state[(n + 2) % 3] ^ other) - rotate(other, turns[n]);
    }
}

/* Puts the checksum of so many bytes after them. */
static void seal(uint8_t *bytes, size_t size)
{
    uint32_t start = 0xdeadbeef + (uint32_t)size, state[3] = {start, start, start};
    for (size_t n = 0; n < size; n++) {
        if (n && n % sizeof(state) == 0)
            mix(state);
        state[n / 4 % 3] += (uint32_t)bytes[n] << n % 4 * 8;
    }
    mix_finally(state);
    hdf5_put(bytes + size, CHECKSUM_BYTES, state[2]);
}

/* ---- The file ---- */

/* Where a superblock has the sizes of addresses, flags, the base address, the end and the root
 * group. The address after the base is that of options which netCDF does not use. */
typedef struct superblock_form {
    int sizes, flags, base, end, root, checksum;
} superblock_form_t;

static superblock_form_t form_of(const hdf5_file_t *file)
{
    enum { VERSION_AT = 8 };
    return file->superblock[VERSION_AT] == 0 ? (superblock_form_t){13, 20, 24, 40, 64, 0}
                                             : (superblock_form_t){9, 11, 12, 28, 36, 44};
}

bool hdf5_refuse(const hdf5_file_t *file)
{
    return fail("cannot continue '%s': another program has changed how it is stored. Move it "
                "away, or name another file",
                file->path);
}

bool hdf5_load(hdf5_file_t *file)
{
    const uint8_t *bytes = file->superblock;
    file->end = sizeof(file->superblock);
    if (!hdf5_read(file, 0, file->superblock, sizeof(file->superblock)))
        return false;
    superblock_form_t form = form_of(file);
    uint64_t end = hdf5_get(bytes + form.end, 8);
    file->end = hdf5_padded(end);
    file->root = hdf5_get(bytes + form.root, 8);
    return (memcmp(bytes, "\211HDF\r\n\032\n", 8) == 0 && bytes[form.sizes] == 8 &&
            bytes[form.sizes + 1] == 8 && hdf5_get(bytes + form.base, 8) == 0 &&
            hdf5_get(bytes + form.base + 8, 8) == NO_ADDRESS &&
            end <= (uint64_t)lseek(file->descriptor, 0, SEEK_END)) ||
           hdf5_refuse(file);
}

static bool lies_in(const hdf5_file_t *file, uint64_t address, uint64_t size)
{
    return (size <= file->end && address <= file->end - size) || hdf5_refuse(file);
}

bool hdf5_read(const hdf5_file_t *file, uint64_t address, void *bytes, size_t size)
{
    return lies_in(file, address, size) &&
           check_written(file->path, disk_read(file->descriptor, bytes, size, (off_t)address));
}

bool hdf5_write(const hdf5_file_t *file, uint64_t address, const void *bytes, size_t size)
{
    return check_written(file->path, disk_write(file->descriptor, bytes, size, (off_t)address));
}

bool hdf5_barrier(const hdf5_file_t *file)
{
    return check_written(file->path, fdatasync(file->descriptor) == 0);
}

uint64_t hdf5_padded(uint64_t size)
{
    return (size + 7) / 8 * 8;
}

uint64_t hdf5_allocate(hdf5_file_t *file, uint64_t size)
{
    uint64_t address = file->end;
    file->end += hdf5_padded(size);
    return address;
}

static bool write_superblock(hdf5_file_t *file)
{
    superblock_form_t form = form_of(file);
    hdf5_put(file->superblock + form.end, 8, file->end);
    file->superblock[form.flags] = 0; /* which say that HDF5 has the file open */
    if (form.checksum)
        seal(file->superblock, (size_t)form.checksum);
    return hdf5_write(file, 0, file->superblock,
                      form.checksum ? (size_t)form.checksum + CHECKSUM_BYTES
                                    : sizeof(file->superblock));
}

static bool resize(const hdf5_file_t *file)
{
    return check_written(file->path, disk_resize(file->descriptor, (off_t)file->end));
}

/* HDF5 refuses a file that is shorter than its superblock says, but not one that is longer. */
bool hdf5_grow(hdf5_file_t *file)
{
    return resize(file) && hdf5_barrier(file) && write_superblock(file);
}

bool hdf5_shrink(hdf5_file_t *file)
{
    if (file->end > (uint64_t)lseek(file->descriptor, 0, SEEK_END))
        return hdf5_grow(file); /* by the padding of a file that another program has changed */
    return write_superblock(file) && hdf5_barrier(file) && resize(file);
}

/* ---- Reading object headers ---- */

typedef LIST(hdf5_block_t) block_list_t;

/* The bytes that give the size of the first block's messages. They end the prefix. */
static int size_width(const hdf5_object_t *object)
{
    return 1 << (object->prefix[FLAGS_AT] & WIDTH_BITS);
}

/* Adds the block's messages to the object, and the blocks that it points to to the list. */
static bool read_block(const hdf5_file_t *file, hdf5_object_t *object, block_list_t *blocks,
                       int number)
{
    hdf5_block_t block = blocks->items[number];
    size_t at = number ? SIGNATURE_BYTES : (size_t)object->prefix_size;
    size_t header = (size_t)object->header_size;
    if (!lies_in(file, block.address, block.size) || block.size < at + CHECKSUM_BYTES)
        return hdf5_refuse(file);
    uint8_t *bytes = ARENA_NEW(file->arena, uint8_t, block.size);
    if (!hdf5_read(file, block.address, bytes, block.size))
        return false;
    for (size_t end = block.size - CHECKSUM_BYTES, size; at + header <= end; at += size) {
        int type = bytes[at];
        size = header + hdf5_get(bytes + at + 1, 2);
        if (at + size > end || (type == MESSAGE_CONTINUATION && size < header + CONTINUATION_BYTES))
            return hdf5_refuse(file);
        const uint8_t *body = bytes + at + header;
        if (type == MESSAGE_CONTINUATION)
            LIST_PUSH(file->arena, *blocks, {hdf5_get(body, 8), hdf5_get(body + 8, 8)});
        else if (type != MESSAGE_PADDING)
            LIST_PUSH(file->arena, object->messages, {type, bytes + at, size, block, bytes});
    }
    return true;
}

static bool read_prefix(const hdf5_file_t *file, hdf5_object_t *object)
{
    if (!hdf5_read(file, object->address, object->prefix, FLAGS_AT + 1))
        return false;
    int flags = object->prefix[FLAGS_AT];
    object->prefix_size = FLAGS_AT + 1 + (flags & HAS_TIMES ? 16 : 0) +
                          (flags & HAS_LIMITS ? 4 : 0) + size_width(object);
    object->header_size = flags & HAS_ORDER ? 6 : 4;
    return (memcmp(object->prefix, "OHDR\2", FLAGS_AT) == 0 || hdf5_refuse(file)) &&
           hdf5_read(file, object->address, object->prefix, (size_t)object->prefix_size);
}

bool hdf5_read_object(const hdf5_file_t *file, uint64_t address, hdf5_object_t *object)
{
    *object = (hdf5_object_t){.address = address};
    if (!read_prefix(file, object))
        return false;
    int width = size_width(object);
    uint64_t size = hdf5_get(object->prefix + object->prefix_size - width, width), total = 0;
    block_list_t blocks = {0};
    LIST_PUSH(file->arena, blocks,
              {address, (uint64_t)object->prefix_size + size + CHECKSUM_BYTES});
    /* Blocks that pointed to each other in a circle would come to more than the file. */
    for (int n = 0; n < blocks.count; n++)
        if (!lies_in(file, 0, total += blocks.items[n].size) ||
            !read_block(file, object, &blocks, n))
            return false;
    return true;
}

/* ---- Changing them ---- */

void hdf5_take_messages(arena_t *arena, hdf5_object_t *object, int type, hdf5_messages_t *taken)
{
    int kept = 0;
    FOR_EACH (message, object->messages) {
        if (message->type == type)
            LIST_PUSH(arena, *taken, *message);
        else
            object->messages.items[kept++] = *message;
    }
    object->messages.count = kept;
}

size_t hdf5_block_size(const hdf5_messages_t *messages)
{
    size_t size = SIGNATURE_BYTES + CHECKSUM_BYTES;
    FOR_EACH (message, *messages)
        size += message->size;
    return size;
}

void hdf5_fill_block(uint8_t *block, const hdf5_messages_t *messages)
{
    uint8_t *end = mempcpy(block, "OCHK", SIGNATURE_BYTES);
    FOR_EACH (message, *messages)
        end = mempcpy(end, message->bytes, message->size);
    seal(block, (size_t)(end - block));
}

static hdf5_message_t continuation(arena_t *arena, const hdf5_object_t *object, hdf5_block_t block)
{
    size_t size = (size_t)object->header_size + CONTINUATION_BYTES;
    uint8_t *bytes = ARENA_NEW(arena, uint8_t, size);
    bytes[0] = MESSAGE_CONTINUATION;
    hdf5_put(bytes + 1, 2, CONTINUATION_BYTES);
    hdf5_put(bytes + object->header_size, 8, block.address);
    hdf5_put(bytes + object->header_size + 8, 8, block.size);
    return (hdf5_message_t){.type = MESSAGE_CONTINUATION, .bytes = bytes, .size = size};
}

void hdf5_continue_at(arena_t *arena, hdf5_object_t *object, hdf5_block_t block)
{
    LIST_PUSH(arena, object->messages, continuation(arena, object, block));
}

/* Leaves the first block nothing but a continuation, for which HDF5 always gives it room. */
static bool point_to(const hdf5_file_t *file, const hdf5_object_t *object, hdf5_block_t block)
{
    hdf5_message_t message = continuation(file->arena, object, block);
    size_t size = (size_t)object->prefix_size + message.size;
    uint8_t *bytes = ARENA_NEW(file->arena, uint8_t, size + CHECKSUM_BYTES);
    uint8_t *rest = mempcpy(bytes, object->prefix, (size_t)object->prefix_size);
    hdf5_put(rest - size_width(object), size_width(object), message.size);
    memcpy(rest, message.bytes, message.size);
    seal(bytes, size);
    return hdf5_write(file, object->address, bytes, size + CHECKSUM_BYTES);
}

bool hdf5_rewrite_objects(hdf5_file_t *file, const hdf5_object_t *objects, int count)
{
    hdf5_block_t *blocks = ARENA_NEW(file->arena, hdf5_block_t, count);
    for (int n = 0; n < count; n++) {
        size_t size = hdf5_block_size(&objects[n].messages);
        uint8_t *bytes = ARENA_NEW(file->arena, uint8_t, size);
        hdf5_fill_block(bytes, &objects[n].messages);
        blocks[n] = (hdf5_block_t){hdf5_allocate(file, size), size};
        if (!hdf5_write(file, blocks[n].address, bytes, size))
            return false;
    }
    bool well = hdf5_grow(file) && hdf5_barrier(file);
    for (int n = 0; n < count && well; n++)
        well = point_to(file, &objects[n], blocks[n]);
    return well;
}

bool hdf5_place_values(hdf5_file_t *file, uint64_t header, uint64_t *address)
{
    enum { CLASS_AT = 1, CONTIGUOUS = 1, ADDRESS_AT = 2, SIZE_AT = 10 };
    hdf5_object_t object;
    if (!hdf5_read_object(file, header, &object))
        return false;
    FOR_EACH (message, object.messages) {
        uint8_t *layout = message->bytes + object.header_size;
        if (message->type != MESSAGE_LAYOUT || layout[CLASS_AT] != CONTIGUOUS)
            continue;
        *address = hdf5_allocate(file, hdf5_get(layout + SIZE_AT, 8));
        hdf5_put(layout + ADDRESS_AT, 8, *address);
        seal(message->block_bytes, message->block.size - CHECKSUM_BYTES);
        return hdf5_write(file, message->block.address, message->block_bytes, message->block.size);
    }
    return hdf5_refuse(file);
}
