#include "support/text.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_add_list(text_t *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 32;
        text->data =
            memcpy(arena_allocate(text->arena, text->capacity), text_string(text), text->length);
    }
    vsnprintf(text->data + text->length, length + 1, format, arguments);
    text->length += length;
}

void text_add(text_t *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

void text_line(text_t *text, const char *format, ...)
{
    if (format[0] == '}')
        text->depth--;
    text_add(text, "%*s", 4 * text->depth, "");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
    text_add(text, "\n");
    if (format[strlen(format) - 1] == '{')
        text->depth++;
}

const char *text_string(const text_t *text)
{
    return text->data ? text->data : "";
}

const char *number_in_words(arena_t *arena, double value, bool single)
{
    /* A host model may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    const char *text;
    int digits = single ? FLT_DIG : DBL_DIG;
    do
        text = arena_format(arena, "%.*g", digits++, value);
    while (digits <= DBL_DECIMAL_DIG &&
           (single ? strtof(text, NULL) : strtod(text, NULL)) != value);
    uselocale(own);
    freelocale(plain);
    return text;
}
