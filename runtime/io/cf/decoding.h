/* Turning stored numbers into values: packed ones are scaled, and missing ones become NaN. Beside
 * the CF conventions it follows the ways in which files commonly depart from them. docs/files.md
 * has the table. */
#ifndef SUNDOG_RUNTIME_IO_CF_DECODING_H
#define SUNDOG_RUNTIME_IO_CF_DECODING_H

#include "runtime/io/cf/attributes.h"

/* The attributes that decoding uses up, with spaces between them. */
#define MISSING_ATTRIBUTES "missing_value FillValue fill_value MissingValue"
#define DECODING_ATTRIBUTES                                                                        \
    "_Unsigned scale_factor add_offset _FillValue valid_min valid_max valid_range "                \
    "actual_range " MISSING_ATTRIBUTES

/* One that is {0} changes nothing. */
typedef struct decoding {
    nc_type type;
    double unsigned_offset; /* added to negative numbers to make them unsigned; or 0 */
    number_list_t missing;  /* as stored */
    bool packed, limited;
    double scale, offset;
    double least, most; /* of the valid numbers, as stored */
} decoding_t;

/* `subject` names the variable in messages. */
bool decoding_make(decoding_t *decoding, arena_t *arena, nc_type type,
                   const attributes_t *attributes, const char *subject);

/* Adds a missing value that the file does not name. */
void decoding_add_missing(decoding_t *decoding, arena_t *arena, double value);

void decode(const decoding_t *decoding, double *numbers, size_t count);

#endif
