#include "support/numerals.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/arena.h"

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

/* The length of a blank, a non-breaking one or an apostrophe that stands before three digits. */
static size_t gap_length(const char *text)
{
    static const char *const gaps[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (int n = 0; n < COUNT_OF(gaps); n++)
        if (strncmp(text, gaps[n], strlen(gaps[n])) == 0 &&
            strspn(text + strlen(gaps[n]), DIGITS) == 3)
            return strlen(gaps[n]);
    return 0;
}

/* Copies a numeral with a plain minus sign, and without gaps between thousands. It comes out empty
 * if it is too long. */
static const char *tidy(const char *text, char copy[LONGEST_NUMERAL + 1])
{
    static const char minus[] = "\u2212";
    char *end = copy;
    if (strlen(text) > LONGEST_NUMERAL)
        text = "";
    bool typeset = strncmp(text, minus, strlen(minus)) == 0;
    if (typeset || *text == '-' || *text == '+') {
        *end++ = typeset ? '-' : *text;
        text += typeset ? strlen(minus) : 1;
    }
    size_t lead = strspn(text, DIGITS);
    for (size_t digits = lead; lead && lead <= 3 && gap_length(text + digits); digits = 3) {
        end = mempcpy(end, text, digits);
        text += digits + gap_length(text + digits);
    }
    memcpy(end, text, strlen(text) + 1);
    return copy;
}

char numeral_decimal_mark(const char *text)
{
    char copy[LONGEST_NUMERAL + 1];
    text = tidy(text, copy);
    const char *first = strpbrk(text, ".,");
    if (!first)
        return 0;
    if (strpbrk(first + 1, ".,"))
        return *first == '.' ? ',' : '.';
    return grouped_length(text, *first) == strlen(text) ? NUMERAL_AMBIGUOUS : *first;
}

bool numeral_read(const char *text, char mark, double *number)
{
    char copy[LONGEST_NUMERAL + 1], plain[LONGEST_NUMERAL + 1], *end = plain;
    text = tidy(text, copy);
    size_t length = strlen(text);
    if (!length || strspn(text, DIGITS "+-.,eEdD") < length)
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
