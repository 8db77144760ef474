#include "support/numerals.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { LONGEST_NUMERAL = 100 };

/* The length of what a text starts with, if that is thousands in groups such as -12,345; or 0. */
static size_t grouped_length(const char *text, char mark)
{
    size_t sign = *text == '+' || *text == '-', lead = strspn(text + sign, DIGITS);
    size_t length = sign + lead;
    if (lead < 1 || lead > 3 || text[sign] == '0')
        return 0;
    while (text[length] == mark && strspn(text + length + 1, DIGITS) == 3)
        length += 4;
    return length > sign + lead ? length : 0;
}

char numeral_decimal_mark(const char *text)
{
    const char *first = strpbrk(text, ".,");
    if (!first)
        return 0;
    if (strpbrk(first + 1, ".,"))
        return *first == '.' ? ',' : '.';
    return grouped_length(text, *first) == strlen(text) ? NUMERAL_AMBIGUOUS : *first;
}

bool numeral_read(const char *text, char mark, double *number)
{
    char plain[LONGEST_NUMERAL + 1], *end = plain;
    size_t length = strlen(text);
    if (!length || length > LONGEST_NUMERAL || strspn(text, DIGITS "+-.,eEdD") < length)
        return false;
    char other = mark == '.' ? ',' : mark == ',' ? '.' : 0;
    size_t grouped = other ? grouped_length(text, other) : 0;
    for (size_t n = 0; n < length; n++) {
        if (text[n] == other && n >= grouped)
            return false;
        if (text[n] != other)
            *end++ = text[n] == ',' ? '.' : text[n] == 'd' || text[n] == 'D' ? 'e' : text[n];
    }
    *end = '\0';
    locale_t neutral = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *number = strtod_l(plain, &end, neutral);
    freelocale(neutral);
    return !*end && isfinite(*number);
}
