/* Numbers as people and spreadsheets write them: with a decimal point or a decimal comma, perhaps
 * with the other mark or a gap between thousands, and with an exponent after E or Fortran's D. */
#ifndef SUNDOG_SUPPORT_NUMERALS_H
#define SUNDOG_SUPPORT_NUMERALS_H

#include <stdbool.h>

enum { NUMERAL_AMBIGUOUS = '?' };

/* The decimal mark that a number's spelling implies: '.' or ','; 0 if it has no mark; or
 * NUMERAL_AMBIGUOUS if, as in 1,250, its one mark could be either kind. */
char numeral_decimal_mark(const char *text);

/* False unless all of the text is a finite number. For any other `mark` than '.' or ',', a single
 * mark is the decimal one. */
bool numeral_read(const char *text, char mark, double *number);

#endif
