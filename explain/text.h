/* The description of a plan, which is a JSON tree (docs/plan.md), as text and as dot. */
#ifndef SUNDOG_EXPLAIN_TEXT_H
#define SUNDOG_EXPLAIN_TEXT_H

#include <jansson.h>

#include "graph/graph.h"

/* What the sections are called in the JSON, and in text. */
extern const char *const SECTION_KEYS[GRAPH_SECTION_COUNT];
const char *section_title(int section);

void print_text(text_t *text, const json_t *description);
void print_dot(text_t *text, const json_t *description);

/* ---- For both. A member that is absent reads as "", 0 or an empty list. ---- */

const char *member_string(const json_t *object, const char *key);
double member_number(const json_t *object, const char *key);
size_t member_count(const json_t *object, const char *key);
const json_t *member_item(const json_t *object, const char *key, size_t index);

/* The names, numbers or reads in a list. */
const char *member_list(arena_t *arena, const json_t *object, const char *key, const char *between);

const char *phrase_bytes(arena_t *arena, double bytes);
const char *phrase_count(arena_t *arena, double count, const char *noun);
const char *phrase_place(arena_t *arena, const json_t *object);
const char *phrase_estimated(const json_t *section);
const char *phrase_traffic(arena_t *arena, const json_t *traffic);
const char *phrase_node(arena_t *arena, const json_t *node);

#endif
