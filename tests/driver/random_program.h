/* Seeded random programs. Those of the general family have tiny grids, and between them use the
 * whole language. Each other family is made to reach some of the optimisations. */
#ifndef SUNDOG_TESTS_DRIVER_RANDOM_PROGRAM_H
#define SUNDOG_TESTS_DRIVER_RANDOM_PROGRAM_H

#include "tests/driver/case.h"

/* A family's number is part of its seeds, so new ones go last. */
typedef enum random_family {
    FAMILY_GENERAL,
    FAMILY_TIME_BLOCKS, /* steps of assignments and swaps */
    FAMILY_REUSE,       /* results that are read at several shifts */
    FAMILY_CHAINS,      /* so many of those that they are stored */
    FAMILY_STEADY,      /* costly terms that no step changes */
    FAMILY_SWEEPS,      /* tall columns, with temporaries */
    FAMILY_MASKS,       /* conditions with costly sides */
    FAMILY_SPECULATION, /* conditions that init makes the same nearly everywhere */
    FAMILY_COMPONENTS,  /* extra dimensions, short and long */
    FAMILY_LOOKUPS,     /* computed indices and bounds */
    FAMILY_COLUMNS,     /* the last two on a mesh */
    FAMILY_GRIDS,       /* faces, rules that are expressions, and seams */
    FAMILY_SOLVERS,     /* reductions, and the scalars, branches and loops that follow from them */
    FAMILY_SPELLINGS,   /* updates in place, copies, temps used again, and work around sweeps */
    FAMILY_GENERIC,     /* arguments, tables, computed distances, random numbers and fused sums */
    FAMILY_DRIVEN,      /* time blocks with points, changing scalars, branches and loops */
    FAMILY_COUNT
} random_family_t;

const char *family_name(random_family_t family);

typedef struct series {
    random_family_t family;
    int first, count; /* seeds */
} series_t;

/* Reads [FAMILY:]SEED[:COUNT]. */
bool series_read(const char *text, series_t *series);

/* Almost every program is valid. For those that are not, a seed has more attempts. */
enum { MOST_ATTEMPTS = 10 };

/* Gives the text, which the caller frees, and sets the steps of `test`. The text is the same on
 * every machine. Attempts count from 1. */
char *random_program(random_family_t family, int seed, int attempt, test_case_t *test);

/* Takes such a text, and gives it a grid of `wider` and `longer` more points than three times its
 * own. Those are parameters, and at any values its regions keep clear of the opposite edges. */
char *random_program_resizable(char *text);

#endif
