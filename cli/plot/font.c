#include "cli/plot/font.h"

#include <math.h>
#include <string.h>

enum { BASELINE = 3, LETTER_GAP = 3, SPACE_WIDTH = 2 };

/* A glyph is a list of paths, parted by spaces. A point is two hexadecimal digits, x and then y
 * upward: tails reach 0, the baseline is 3, small letters reach a, and capitals d. */
/* clang-format off */
static const char *const glyphs[128] = {
    ['0'] = "2314060a1c2d4d5c6a66544323", ['1'] = "1b3d33 1353",
    ['2'] = "0b1c2d4d5c6b69580363", ['3'] = "0c2d4d6c6a4828 48676554432304",
    ['4'] = "535d0666", ['5'] = "6d1d08294958676554432304",
    ['6'] = "5d3d1c090514234354656758492907", ['7'] = "0d6d23",
    ['8'] = "281a1c2d4d5c5a48280604234364664828", ['9'] = "133354676b5c4d2d1c0b0918274769",
    ['A'] = "034d83 1676", ['B'] = "030d4d6c6a4808 5877655303", ['C'] = "7c5d3d1c0a0614335374",
    ['D'] = "030d4d6c7a76644303", ['E'] = "63030d6d 0858", ['F'] = "030d6d 0858",
    ['G'] = "7c5d3d1c0a06143353747848", ['H'] = "030d 737d 0878", ['I'] = "0343 232d 0d4d",
    ['J'] = "4d45341303", ['K'] = "030d 6d07 2963", ['L'] = "0d0363", ['M'] = "030d468d83",
    ['N'] = "030d737d", ['O'] = "3314060a1c3d5d7c8a86745333", ['P'] = "030d4d5c6b69584707",
    ['Q'] = "3314060a1c3d5d7c8a86745333 5582", ['R'] = "030d4d6c6a4808 3863",
    ['S'] = "6c4d2d0c0a19576664432304", ['T'] = "0d8d 4d43", ['U'] = "0d0614334364767d",
    ['V'] = "0d438d", ['W'] = "0d235b83ad", ['X'] = "037d 0d73", ['Y'] = "0d488d 4843",
    ['Z'] = "0d7d0373",
    ['a'] = "1a3a4a5853 5727160504133355", ['b'] = "0d03 082a4a59676554432305",
    ['c'] = "5a2a190705142353", ['d'] = "6d63 684a2a19070514234365",
    ['e'] = "0767594a2a190705142353", ['f'] = "4d2d1c13 0a4a",
    ['g'] = "6a62514010 684a2a19070514234365", ['h'] = "0d03 082a4a5853", ['i'] = "0a03 0d0d",
    ['j'] = "2a211000 2d2d", ['k'] = "0d03 5a06 2753", ['l'] = "0d041323",
    ['m'] = "0a03 081a3a4843 485a7a8883", ['n'] = "0a03 082a4a5853",
    ['o'] = "23140507192a4a596765544323", ['p'] = "0a00 082a4a59676554432305",
    ['q'] = "6a60 684a2a19070514234365", ['r'] = "0a03 082a4a", ['s'] = "5a1a0908174655544303",
    ['t'] = "1c142343 0a4a", ['u'] = "0a05133355 5a53", ['v'] = "0a336a", ['w'] = "0a2349638a",
    ['x'] = "035a 0a53", ['y'] = "0a33 6a211000", ['z'] = "0a5a0353",
    ['.'] = "0313140403", [','] = "141301", [':'] = "0404 0909", ['-'] = "0757",
    ['+'] = "0767 343a", ['='] = "0969 0565", ['_'] = "0161", ['('] = "2e1c09061321",
    [')'] = "0e1c29261301", ['?'] = "0c1d4d5c5a2726 2323", [' '] = "",
};
/* clang-format on */

static const char *glyph_of(char character)
{
    const char *glyph = (unsigned char)character < 128 ? glyphs[(int)character] : NULL;
    return glyph ? glyph : glyphs['?'];
}

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

/* From the left of a character to the left of the next, in whole pixels to keep strokes sharp. */
static int advance_of(char character, double size)
{
    /* Digits all have the width of 0, so that columns of numbers line up. */
    const char *point = glyph_of(character >= '0' && character <= '9' ? '0' : character);
    int width = *point ? 0 : SPACE_WIDTH;
    for (; *point; point += point[2] == ' ' ? 3 : 2)
        if (digit_value(*point) > width)
            width = digit_value(*point);
    return (int)lround((width + LETTER_GAP) * size);
}

int font_width(const char *text, double size)
{
    int width = 0;
    for (; *text; text++)
        width += advance_of(*text, size);
    return width - (int)lround(LETTER_GAP * size);
}

static void draw_glyph(canvas_t *canvas, int left, int baseline, const char *glyph, double size)
{
    double previous[2] = {0, 0};
    for (bool joined = false; *glyph; glyph += joined ? 2 : 3) {
        double point[2] = {left + size * digit_value(glyph[0]),
                           baseline - size * (digit_value(glyph[1]) - BASELINE)};
        canvas_stroke(canvas, joined ? previous : point, point, 1.3 * size);
        memcpy(previous, point, sizeof(point));
        joined = glyph[2] != ' ';
    }
}

void font_draw(canvas_t *canvas, int left, int baseline, const char *text, double size)
{
    for (; *text; text++) {
        draw_glyph(canvas, left, baseline, glyph_of(*text), size);
        left += advance_of(*text, size);
    }
}
