#include "runtime/io/cf/decoding.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "support/units.h"

typedef struct decoder {
    decoding_t *decoding;
    arena_t *arena;
    const attributes_t *attributes;
    const char *subject;
} decoder_t;

/* How many values a signed type of integer has; 0 for other types. */
static double signed_values(nc_type type)
{
    static const double counts[NC_UINT64 + 1] = {
        [NC_BYTE] = 0x1p8, [NC_SHORT] = 0x1p16, [NC_INT] = 0x1p32, [NC_INT64] = 0x1p64};
    return counts[type];
}

/* Gives an attribute as numbers, with none if it is absent. `expected` is how many it must have, or
 * 0 for any. A text without a digit, such as "none", names no number. */
static bool get_numbers(const decoder_t *decoder, const char *name, int expected,
                        attribute_t *result)
{
    const attribute_t *attribute = attributes_find(decoder->attributes, name);
    *result = attribute ? *attribute : (attribute_t){0};
    bool packs = word_is_among(name, "scale_factor add_offset");
    if (!attribute || (result->text && !packs && !strpbrk(result->text, "0123456789")))
        return true;
    if (result->text)
        result->type = strpbrk(result->text, ".eEdD") ? NC_DOUBLE : NC_INT64;
    return ((!result->text || numbers_parse(decoder->arena, result->text, &result->numbers)) &&
            (!expected || result->numbers.count == expected)) ||
           fail("attribute '%s' of %s must be %s", name, decoder->subject,
                expected == 1 ? "one number"
                : expected    ? "two numbers"
                              : "numeric");
}

static bool read_packing(const decoder_t *decoder)
{
    decoding_t *decoding = decoder->decoding;
    attribute_t scale, offset;
    if (!get_numbers(decoder, "scale_factor", 1, &scale) ||
        !get_numbers(decoder, "add_offset", 1, &offset))
        return false;
    decoding->packed = scale.numbers.count || offset.numbers.count;
    decoding->scale = scale.numbers.count ? scale.numbers.items[0] : 1;
    decoding->offset = offset.numbers.count ? offset.numbers.items[0] : 0;
    return isfinite(decoding->scale + decoding->offset) ||
           fail("the scale_factor and the add_offset of %s must be finite", decoder->subject);
}

/* Without the attribute _Unsigned, the netCDF guide takes bytes for unsigned if their valid range
 * needs it. */
static void read_sign(const decoder_t *decoder)
{
    nc_type type = decoder->decoding->type;
    const attribute_t *range = attributes_find(decoder->attributes, "valid_range");
    const char *mark = attributes_text(decoder->attributes, "_Unsigned");
    bool implied = false;
    if (!mark[0] && type == NC_BYTE && range && range->numbers.count == 2 &&
        !type_is_real(range->type) && range->numbers.items[0] >= 0)
        implied = range->numbers.items[1] < 0 || range->numbers.items[1] > INT8_MAX;
    if (implied || strcasecmp(mark, "true") == 0)
        decoder->decoding->unsigned_offset = signed_values(type);
}

/* A number as the variable would hold it: a missing_value of 1e20 is often a double. */
static double as_stored(const decoding_t *decoding, double number)
{
    return decoding->type == NC_FLOAT ? (float)number
           : number < 0               ? number + decoding->unsigned_offset
                                      : number;
}

static bool has_packed_integers(const decoding_t *decoding)
{
    return decoding->packed && decoding->scale != 0 && !type_is_real(decoding->type);
}

static double packed_from(const decoding_t *decoding, double value)
{
    return (value - decoding->offset) / decoding->scale;
}

/* A missing value of packed integers should be packed too. One that no integer of the type equals
 * is not, and a negative one that is real, such as -999.f, may be either. */
static void add_missing(decoding_t *decoding, arena_t *arena, double value, bool real)
{
    LIST_PUSH(arena, decoding->missing, as_stored(decoding, value));
    if (!has_packed_integers(decoding))
        return;
    double packed = packed_from(decoding, value), count = signed_values(decoding->type);
    bool storable = value == round(value) && (count == 0 || value >= -count / 2);
    bool exact = fabs(packed - round(packed)) < 0.01;
    if (exact && (!storable || (real && value < 0 && decoding->offset == 0)))
        LIST_PUSH(arena, decoding->missing, round(packed));
}

void decoding_add_missing(decoding_t *decoding, arena_t *arena, double value)
{
    add_missing(decoding, arena, value, true);
}

static bool read_missing(const decoder_t *decoder, const char *name)
{
    decoding_t *decoding = decoder->decoding;
    attribute_t missing;
    if (!get_numbers(decoder, name, 0, &missing))
        return false;
    FOR_EACH (value, missing.numbers) {
        add_missing(decoding, decoder->arena, *value, type_is_real(missing.type));
        if (decoding->type != NC_DOUBLE || isinf((float)*value))
            continue;

        /* Between 1e20 and 1e20f, the attribute and the values may each have either. */
        number_list_t decimal = {0};
        numbers_parse(decoder->arena, number_in_words(decoder->arena, (float)*value, true),
                      &decimal);
        if (decimal.count && (missing.type == NC_FLOAT || decimal.items[0] == *value) &&
            decimal.items[0] != (float)*value) {
            LIST_PUSH(decoder->arena, decoding->missing, decimal.items[0]);
            LIST_PUSH(decoder->arena, decoding->missing, (float)*value);
        }
    }
    return true;
}

static bool read_missing_values(const decoder_t *decoder)
{
    /* Without _FillValue, netCDF's default marks a missing value. But bytes have no value to spare,
     * and the default of a type marked _Unsigned is an ordinary value in the middle of its range.
     */
    static const double defaults[NC_UINT64 + 1] = {[NC_SHORT] = NC_FILL_SHORT,
                                                   [NC_USHORT] = NC_FILL_USHORT,
                                                   [NC_INT] = NC_FILL_INT,
                                                   [NC_UINT] = NC_FILL_UINT,
                                                   [NC_INT64] = (double)NC_FILL_INT64,
                                                   [NC_UINT64] = (double)NC_FILL_UINT64,
                                                   [NC_FLOAT] = NC_FILL_FLOAT,
                                                   [NC_DOUBLE] = NC_FILL_DOUBLE};
    decoding_t *decoding = decoder->decoding;
    if (!attributes_find(decoder->attributes, "_FillValue") && defaults[decoding->type] != 0 &&
        decoding->unsigned_offset == 0)
        LIST_PUSH(decoder->arena, decoding->missing, defaults[decoding->type]);
    FOR_EACH (attribute, *decoder->attributes)
        if (word_is_among(attribute->name, "_FillValue " MISSING_ATTRIBUTES) &&
            !read_missing(decoder, attribute->name))
            return false;
    return true;
}

/* Takes `count` limits from an attribute, starting with the lower (0) or the upper (1). Real limits
 * on packed integers are in unpacked units, and half a step allows for the packing. */
static bool read_limits(const decoder_t *decoder, const char *name, int first, int count)
{
    decoding_t *decoding = decoder->decoding;
    attribute_t limits;
    if (!get_numbers(decoder, name, count, &limits))
        return false;
    bool unpacked = has_packed_integers(decoding) && type_is_real(limits.type);
    for (int n = 0; n < limits.numbers.count; n++) {
        bool upper = (first + n == 1) != (unpacked && decoding->scale < 0);
        double limit = limits.numbers.items[n];
        *(upper ? &decoding->most : &decoding->least) =
            unpacked ? packed_from(decoding, limit) + (upper ? 0.5 : -0.5)
                     : as_stored(decoding, limit);
        decoding->limited = true;
    }
    return true;
}

bool decoding_make(decoding_t *decoding, arena_t *arena, nc_type type,
                   const attributes_t *attributes, const char *subject)
{
    if (!type_is_numeric(type))
        return fail("%s does not hold numbers", subject);
    *decoding = (decoding_t){.type = type, .least = -INFINITY, .most = INFINITY};
    const decoder_t decoder = {decoding, arena, attributes, subject};
    read_sign(&decoder);
    if (!read_packing(&decoder) || !read_missing_values(&decoder) ||
        !read_limits(&decoder, "valid_min", 0, 1) || !read_limits(&decoder, "valid_max", 1, 1) ||
        !read_limits(&decoder, "valid_range", 0, 2))
        return false;
    double least = decoding->least, most = decoding->most;
    if (least > most) { /* the range was given from its top */
        decoding->least = most;
        decoding->most = least;
    }
    return true;
}

/* Each rule is a plain loop over a piece that stays in the L1 cache. */
static void decode_piece(const decoding_t *decoding, double *numbers, size_t count)
{
    const decoding_t rules = *decoding;
    for (size_t n = 0; n < count && rules.unsigned_offset != 0; n++)
        numbers[n] += numbers[n] < 0 ? rules.unsigned_offset : 0;
    FOR_EACH (item, rules.missing) {
        const double missing = *item;
        for (size_t n = 0; n < count; n++)
            numbers[n] = numbers[n] == missing ? NAN : numbers[n];
    }
    for (size_t n = 0; n < count && rules.limited; n++)
        numbers[n] = numbers[n] < rules.least || numbers[n] > rules.most ? NAN : numbers[n];
    for (size_t n = 0; n < count && rules.packed; n++)
        numbers[n] = numbers[n] * rules.scale + rules.offset;
}

void decode(const decoding_t *decoding, double *numbers, size_t count)
{
    enum { PIECE = 2048 };
    for (size_t done = 0; done < count; done += PIECE)
        decode_piece(decoding, numbers + done, count - done < PIECE ? count - done : PIECE);
}
