#include "support/units.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* An underscore in the list also stands for a space in the text. */
static const struct {
    const char *spellings;
    unit_t unit;
} UNITS[] = {
    {"degrees degree deg " DEGREES_EAST " " DEGREES_NORTH, {QUANTITY_ANGLE, 1, 0}},
    {"radians radian rad", {QUANTITY_ANGLE, 180 / M_PI, 0}},
    {"m meters meter metres metre", {QUANTITY_LENGTH, 1, 0}},
    {"km kilometers kilometer kilometres kilometre", {QUANTITY_LENGTH, 1e3, 0}},
    {"cm centimeters centimeter centimetres centimetre", {QUANTITY_LENGTH, 1e-2, 0}},
    {"mm millimeters millimeter millimetres millimetre", {QUANTITY_LENGTH, 1e-3, 0}},
    {"ft feet foot", {QUANTITY_LENGTH, 0.3048, 0}},
    {"Pa pascals pascal N/m2 N_m-2", {QUANTITY_PRESSURE, 1, 0}},
    {"hPa hectopascals hectopascal mb mbar millibars millibar", {QUANTITY_PRESSURE, 1e2, 0}},
    {"kPa", {QUANTITY_PRESSURE, 1e3, 0}},
    {"dbar decibars decibar", {QUANTITY_PRESSURE, 1e4, 0}},
    {"bar bars", {QUANTITY_PRESSURE, 1e5, 0}},
    {"m/s m_s-1 m_s**-1 m_s^-1 m.s-1 meter_second-1", {QUANTITY_SPEED, 1, 0}},
    {"cm/s cm_s-1 cm_s**-1 cm_s^-1 cm.s-1 centimeter/s", {QUANTITY_SPEED, 1e-2, 0}},
    {"km/h km_h-1", {QUANTITY_SPEED, 1 / 3.6, 0}},
    {"knots knot", {QUANTITY_SPEED, 1852 / 3600.0, 0}},
    {"K kelvin degK deg_K degree_K degrees_K", {QUANTITY_TEMPERATURE, 1, 0}},
    {"degC deg_C degree_C degrees_C celsius degree_Celsius degrees_Celsius \u00b0C",
     {QUANTITY_TEMPERATURE, 1, 273.15}},
    {"degF deg_F degree_F degrees_F fahrenheit \u00b0F",
     {QUANTITY_TEMPERATURE, 5 / 9.0, 459.67 * 5 / 9}}};

bool word_is_among(const char *word, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strlen(word) == length && strncasecmp(word, words, length) == 0)
            return true;
    }
    return false;
}

unit_t unit_find(const char *text)
{
    char word[32] = "";
    for (size_t n = 0; text[n] && n + 1 < sizeof(word); n++)
        word[n] = (char)(text[n] == ' ' ? '_' : text[n]);
    for (int n = 0; n < COUNT_OF(UNITS); n++)
        if (word_is_among(word, UNITS[n].spellings))
            return UNITS[n].unit;
    return (unit_t){QUANTITY_UNKNOWN, 1, 0};
}

bool units_differ(const char *a, const char *b)
{
    unit_t first = unit_find(a), second = unit_find(b);
    return first.quantity == second.quantity &&
           (first.factor != second.factor || first.offset != second.offset);
}

bool numbers_parse(arena_t *arena, const char *text, number_list_t *numbers)
{
    static const char *const gaps = " \t\n,;[]()";
    char *next = arena_format(arena, "%s", text), *end = NULL;
    for (char *letter = next; (letter = strpbrk(letter, "dD")); letter++)
        *letter = 'e'; /* as in Fortran's 1.0D+20 */

    /* A host model may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *numbers = (number_list_t){0};
    for (next += strspn(next, gaps); *next; next = end + strspn(end, gaps)) {
        double number = strtod_l(next, &end, plain);
        if (end == next)
            break;
        end += strspn(end, "bBeEfFlLsSuU"); /* the type, as ncdump prints it */
        if (*end && !strchr(gaps, *end))
            break;
        LIST_PUSH(arena, *numbers, number);
    }
    freelocale(plain);
    return !*next;
}
