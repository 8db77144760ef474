/* Tells whether this processor has the instructions of a kernel that was compiled on another.
 *
 * A compiler defines a macro for each extension that it may use. A note at the end of the source
 * turns those macros into a string in the result, which is read before any of its code runs. */
#ifndef SUNDOG_RUNTIME_JIT_INSTRUCTION_SET_H
#define SUNDOG_RUNTIME_JIT_INSTRUCTION_SET_H

#include "support/arena.h"

/* The C source of the note. */
const char *instruction_set_note(arena_t *arena);

/* The extensions that a compiled file notes and this processor lacks, each after a space. */
const char *instruction_set_missing(arena_t *arena, const char *file, size_t size);

#endif
