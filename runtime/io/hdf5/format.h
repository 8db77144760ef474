/* The bytes of an HDF5 file's superblock and object headers, by the HDF5 File Format Specification.
 *
 * The superblock says where the file ends, and readers follow no address beyond that. An object,
 * which is a group or a dataset, has a header at a fixed address. The header is a list of messages,
 * in checksummed blocks that point to each other by continuation messages. So an object's header
 * can be changed atomically: a new block is written past the end of the file, and one small write
 * then makes the first block point to it.
 *
 * Only the forms that netCDF writes are understood. Any other is refused. */
#ifndef SUNDOG_RUNTIME_IO_HDF5_FORMAT_H
#define SUNDOG_RUNTIME_IO_HDF5_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#include "support/arena.h"

#define NO_ADDRESS UINT64_MAX

/* Numbers are little-endian, and have 1 to 8 bytes. */
uint64_t hdf5_get(const uint8_t *bytes, int size);
void hdf5_put(uint8_t *bytes, int size, uint64_t number);

/* ---- The file ---- */

typedef struct hdf5_file {
    arena_t *arena;
    const char *path;
    int descriptor;
    uint64_t end;  /* of all that is allocated, which the superblock may not know yet */
    uint64_t root; /* the address of the root group */
    uint8_t superblock[96];
} hdf5_file_t;

/* Reads the superblock. The caller has filled in the first three members. */
bool hdf5_load(hdf5_file_t *file);

/* Fails with the message for a file that is not as Sundog left it. */
bool hdf5_refuse(const hdf5_file_t *file);

bool hdf5_read(const hdf5_file_t *file, uint64_t address, void *bytes, size_t size);
bool hdf5_write(const hdf5_file_t *file, uint64_t address, const void *bytes, size_t size);

/* What was written before this reaches the disk before what is written after it. */
bool hdf5_barrier(const hdf5_file_t *file);

/* Space is allocated at the end, in multiples of 8 bytes. So no number of 8 bytes lies in two
 * pages, where a kill could divide a write. */
uint64_t hdf5_padded(uint64_t size);
uint64_t hdf5_allocate(hdf5_file_t *file, uint64_t size);

/* These give the file and its superblock the length `end`, which has grown or shrunk. */
bool hdf5_grow(hdf5_file_t *file);
bool hdf5_shrink(hdf5_file_t *file);

/* ---- Object headers ---- */

enum {
    MESSAGE_DATASPACE = 0x01,
    MESSAGE_LAYOUT = 0x08,
    MESSAGE_ATTRIBUTE = 0x0c,
    MESSAGE_ATTRIBUTE_INFO = 0x15
};

typedef struct hdf5_block {
    uint64_t address, size;
} hdf5_block_t;

typedef struct hdf5_message {
    int type;
    uint8_t *bytes; /* with its own header, which has the object's `header_size` */
    size_t size;
    hdf5_block_t block; /* that it was found in */
    uint8_t *block_bytes;
} hdf5_message_t;

typedef LIST(hdf5_message_t) hdf5_messages_t;

typedef struct hdf5_object {
    uint64_t address;
    uint8_t prefix[40]; /* of the first block, up to its first message */
    int prefix_size, header_size;
    hdf5_messages_t messages; /* but for continuations and padding */
} hdf5_object_t;

bool hdf5_read_object(const hdf5_file_t *file, uint64_t address, hdf5_object_t *object);

/* Takes the messages of a type out of the object, and adds them to a list. */
void hdf5_take_messages(arena_t *arena, hdf5_object_t *object, int type, hdf5_messages_t *taken);

/* A continuation block with these messages: its size, and its bytes. */
size_t hdf5_block_size(const hdf5_messages_t *messages);
void hdf5_fill_block(uint8_t *block, const hdf5_messages_t *messages);

/* Adds a message that points to a continuation block. */
void hdf5_continue_at(arena_t *arena, hdf5_object_t *object, hdf5_block_t block);

/* Replaces the headers of objects in the file, each atomically, by the messages that they have. */
bool hdf5_rewrite_objects(hdf5_file_t *file, const hdf5_object_t *objects, int count);

/* Allocates the values of a contiguous dataset that has none, in a file that nobody reads yet. */
bool hdf5_place_values(hdf5_file_t *file, uint64_t header, uint64_t *address);

#endif
