/* A small font of straight strokes: letters, digits and the punctuation of numbers and names. */
#ifndef SUNDOG_CLI_PLOT_FONT_H
#define SUNDOG_CLI_PLOT_FONT_H

#include "cli/plot/canvas.h"

/* The height of capitals and digits at size 1, in pixels. */
enum { FONT_HEIGHT = 10 };

int font_width(const char *text, double size);
void font_draw(canvas_t *canvas, int left, int baseline, const char *text, double size);

#endif
