#include "cli/plot/scale.h"

#include <math.h>
#include <stdio.h>

/* A colour in Oklab (Björn Ottosson, 2020), in polar form, with the hue in degrees. */
typedef struct shade {
    double lightness, chroma, hue;
} shade_t;

enum { STOPS = 7 };

/* Lightness changes evenly, so that equal steps in value look equal and print well in grey. */
static const shade_t sequential[STOPS] = {
    {0.27, 0.115, 305}, {0.38, 0.125, 275}, {0.49, 0.095, 240}, {0.60, 0.095, 195},
    {0.71, 0.145, 160}, {0.82, 0.175, 132}, {0.93, 0.170, 103}};
static const shade_t diverging[STOPS] = {{0.37, 0.125, 262}, {0.57, 0.125, 250}, {0.77, 0.085, 238},
                                         {0.97, 0.005, 90},  {0.77, 0.110, 50},  {0.57, 0.165, 32},
                                         {0.37, 0.135, 20}};

/* A scale diverges if its shorter side is this part of the longer: not for a sea of -2 to 33 C. */
static const double diverging_part = 0.1;

static uint8_t encode_srgb(double linear)
{
    linear = fmin(fmax(linear, 0), 1);
    double encoded = linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
    return (uint8_t)lround(255 * encoded);
}

static colour_t mix(shade_t from, shade_t to, double part)
{
    const double degree = M_PI / 180;
    double lightness = from.lightness + part * (to.lightness - from.lightness);
    double from_chroma = (1 - part) * from.chroma, to_chroma = part * to.chroma;
    double a = from_chroma * cos(from.hue * degree) + to_chroma * cos(to.hue * degree);
    double b = from_chroma * sin(from.hue * degree) + to_chroma * sin(to.hue * degree);

    /* The responses of the long, medium and short cones. */
    double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return (colour_t){encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                      encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                      encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

scale_t scale_make(double least, double most)
{
    double largest = fmax(-least, most);
    bool diverges = least < 0 && most > 0 && fmin(-least, most) >= diverging_part * largest;
    scale_t scale = {.low = diverges ? -largest : least, .high = diverges ? largest : most};
    const shade_t *stops = diverges ? diverging : sequential;
    for (int n = 0; n < SCALE_COLOURS; n++) {
        double position = (n + 0.5) / SCALE_COLOURS * (STOPS - 1);
        int stop = (int)position;
        scale.colours[n] = mix(stops[stop], stops[stop + 1], position - stop);
    }
    return scale;
}

double scale_fraction(const scale_t *scale, long double value)
{
    if (scale->low == scale->high && value == scale->low)
        return 0.5;
    if (value <= scale->low || value >= scale->high)
        return value >= scale->high && value > scale->low;
    return (double)((value - scale->low) / (scale->high - scale->low));
}

colour_t scale_colour(const scale_t *scale, double fraction)
{
    return scale->colours[(int)fmin(fraction * SCALE_COLOURS, SCALE_COLOURS - 1)];
}

ticks_t ticks_choose(long double low, long double high, int intervals, bool whole)
{
    ticks_t ticks = {0};
    size_t size = sizeof(ticks.labels[0]);
    if (low == high) {
        ticks.values[ticks.count++] = low;
        snprintf(ticks.labels[0], size, "%.6Lg", low);
        return ticks;
    }
    long double least_step = (high - low) / fmin(fmax(intervals, 1), MOST_TICKS - 2);
    if (whole && least_step < 1)
        least_step = 1;
    int power = (int)floorl(log10l(least_step));
    long double leading = least_step / powl(10, power);
    int factor = leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10;
    long double step = factor * powl(10, power);
    power += factor == 10;

    /* Every label has the digits that it takes to tell neighbours apart. The slack keeps a tick at
     * an end such as 0.3, which binary fractions miss. */
    const long double slack = 1e-6L;
    int magnitude = (int)floorl(log10l(fmaxl(fabsl(low), fabsl(high))) + slack);
    bool plain = whole || (magnitude >= -3 && magnitude < 6);
    int64_t last = (int64_t)floorl(high / step + slack);
    for (int64_t n = (int64_t)ceill(low / step - slack); n <= last && ticks.count < MOST_TICKS;
         n++) {
        long double value = ticks.values[ticks.count] = n * step;
        char *label = ticks.labels[ticks.count++];
        if (n == 0)
            snprintf(label, size, "0");
        else if (plain)
            snprintf(label, size, "%.*Lf", power < 0 ? -power : 0, value);
        else
            snprintf(label, size, "%.*Le", magnitude > power ? magnitude - power : 0, value);
    }
    return ticks;
}
