/* The making of a selection, in three phases: selection.c finds the variable and its dimensions,
 * request.c takes the words that follow its name, and matching.c gives the field's axes to the
 * dimensions that are left. */
#ifndef SUNDOG_RUNTIME_IO_COLLECTION_SELECTOR_H
#define SUNDOG_RUNTIME_IO_COLLECTION_SELECTOR_H

#include "runtime/io/collection/selection.h"

typedef struct selector {
    arena_t *arena;
    const input_file_t *file;
    const ncvar_t *stored;
    selection_t *selection;
    bool is_part;      /* the file is one of several */
    bool any_order;    /* see conventions_t */
    const int *merged; /* see source_index there */
    int unmerged_count;
    bool extras_as_written; /* the extra dimensions come in their own order, as in outputs */
} selector_t;

/* The dimension of the field with that name or, for NULL, that axis; or NULL. */
const dimension_t *find_own(const ncvar_t *stored, const char *name, int axis);

/* Such as "variable 'u' of 'winds.nc' has shape (time = 10, lat = 9)". */
const char *shape_in_words(const selector_t *selector);

/* Takes words that have commas between them, and cuts them up. NULL has none. */
bool request_take(const selector_t *selector, char *words);

bool matching_find(selector_t *selector);

#endif
