/* Advice on names that the language lacks: misspelt ones, ones that are in the wrong place, and
 * those that a user brings from Fortran, C or Python. Each message says what to write instead. */
#ifndef SUNDOG_STENCILS_LANGUAGE_RESOLVE_ADVICE_H
#define SUNDOG_STENCILS_LANGUAGE_RESOLVE_ADVICE_H

#include "stencils/language/names.h"

/* Refuses a word that starts a statement in another language. It returns for any other word. */
void refuse_if_foreign(checker_t *checker, location_t at, const char *word);

/* Refuses a name that is not in this space. `advice`, which may be NULL, is the last resort. */
_Noreturn void refuse_unknown(const names_t *names, const ast_t *node, space_t space,
                              const char *advice);

_Noreturn void refuse_indexed_target(checker_t *checker, const ast_t *name);

#endif
