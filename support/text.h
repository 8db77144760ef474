/* A string builder that grows in an arena, for generated code, plans and messages. */
#ifndef SUNDOG_SUPPORT_TEXT_H
#define SUNDOG_SUPPORT_TEXT_H

#include <stdarg.h>
#include <stdbool.h>

#include "support/arena.h"

/* A text starts as {.arena = ...}. */
typedef struct text {
    arena_t *arena;
    char *data;
    size_t length, capacity;
    int depth; /* of indentation, for text_line */
} text_t;

void text_add(text_t *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_add_list(text_t *text, const char *format, va_list arguments);

/* Adds one line of code. A format that starts with '}' or ends with '{' changes the indentation. */
void text_line(text_t *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Never NULL. Valid until the text grows. */
const char *text_string(const text_t *text);

/* With 15 digits, or 6 if `single`, or as many more as tell it from other numbers. Checkpoints hold
 * this text in the model signature, so it must not change. */
const char *number_in_words(arena_t *arena, double value, bool single);

#endif
