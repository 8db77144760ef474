/* The environment in which StarPU starts. It reads many settings only from variables, so they are
 * set for that time, and put back afterwards for the sake of the host model and of child processes.
 */
#ifndef SUNDOG_RUNTIME_STARPU_SETTINGS_H
#define SUNDOG_RUNTIME_STARPU_SETTINGS_H

#include "runtime/machine/context.h"

typedef struct changed_variable {
    const char *name;
    const char *before; /* NULL if it was unset */
} changed_variable_t;

/* They start as {0}. */
typedef struct settings {
    arena_t arena;
    LIST(changed_variable_t) changed;
    const char *bus_folder; /* see bus_model.h */
} settings_t;

/* The second must follow the first, also if that fails. */
bool settings_apply(settings_t *settings, const sundog_context *context);
void settings_restore(settings_t *settings);

#endif
