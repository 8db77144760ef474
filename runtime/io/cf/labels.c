#include "runtime/io/cf/labels.h"

#include <string.h>
#include <strings.h>

const cf_variable_t *labels_along(const cf_variable_t *field, const char *own_name)
{
    FOR_EACH (reference, field->references)
        if (reference->variable->type == NC_CHAR && reference->variable->dimensions.count == 2 &&
            strcmp(reference->variable->dimensions.items[0]->own_name, own_name) == 0)
            return reference->variable;
    return NULL;
}

/* Without the blanks or the NULs that pad it. */
static const char *label_at(arena_t *arena, const cf_variable_t *labels, int index)
{
    int width = labels->dimensions.items[1]->size;
    char *text = ARENA_NEW(arena, char, width + 1);
    for (int n = 0; n < width; n++)
        text[n] = (char)(int)labels->values[(size_t)index * (size_t)width + (size_t)n];
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

const int *labels_match(arena_t *arena, const cf_variable_t *old, const cf_variable_t *new)
{
    int size = new->dimensions.items[0]->size;
    int *order = ARENA_NEW(arena, int, size);
    const char **unused = ARENA_NEW(arena, const char *, size);
    for (int n = 0; n < size; n++)
        unused[n] = label_at(arena, new, n);
    for (int n = 0; n < size; n++) {
        const char *label = label_at(arena, old, n);
        while (order[n] < size && (!unused[order[n]] || strcasecmp(unused[order[n]], label) != 0))
            order[n]++;
        if (order[n] == size)
            return NULL;
        unused[order[n]] = NULL;
    }
    return order;
}
