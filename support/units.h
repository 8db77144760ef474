/* Quantities as files write them: numbers in text, and the units of measure that coordinates and
 * common inputs have, in their usual spellings. This is enough to tell metres from kilometres;
 * units that are not known are never compared. calendar.h has those of time. */
#ifndef SUNDOG_SUPPORT_UNITS_H
#define SUNDOG_SUPPORT_UNITS_H

#include <stdbool.h>

#include "support/arena.h"

typedef enum measured {
    QUANTITY_UNKNOWN,
    QUANTITY_ANGLE,
    QUANTITY_LENGTH,
    QUANTITY_PRESSURE,
    QUANTITY_SPEED,
    QUANTITY_TEMPERATURE
} measured_t;

/* A value times `factor`, plus `offset`, is in degrees of angle or in SI units. */
typedef struct unit {
    measured_t quantity;
    double factor, offset;
} unit_t;

#define DEGREES_EAST "degrees_east degree_east degrees_E degree_E degreesE degreeE"
#define DEGREES_NORTH "degrees_north degree_north degrees_N degree_N degreesN degreeN"

/* Units that are not known have the factor 1. */
unit_t unit_find(const char *text);

/* Whether both are units of one quantity, in which a number means different amounts. */
bool units_differ(const char *a, const char *b);

/* Whether a word is, in any case, one of some that have spaces between them. */
bool word_is_among(const char *word, const char *words);

typedef LIST(double) number_list_t;

/* Reads numbers that were saved as text, such as "-9999.f" or "[0, 100]". False if it has more. */
bool numbers_parse(arena_t *arena, const char *text, number_list_t *numbers);

#endif
