/* An RGB image to draw on and save as PNG. y runs downward. What falls outside is dropped. */
#ifndef SUNDOG_CLI_PLOT_CANVAS_H
#define SUNDOG_CLI_PLOT_CANVAS_H

#include "sundog.h"

typedef struct colour {
    uint8_t red, green, blue;
} colour_t;

typedef struct canvas {
    int width, height;
    colour_t *pixels;
} canvas_t;

typedef struct rectangle {
    int left, top, width, height;
} rectangle_t;

/* A white canvas. */
canvas_t canvas_make(int width, int height);
void canvas_free(canvas_t *canvas);

void canvas_fill(canvas_t *canvas, rectangle_t area, colour_t colour);

/* Draws a line with round ends between the centres of two pixels, in smoothed dark ink. */
void canvas_stroke(canvas_t *canvas, const double from[2], const double to[2], double thickness);

sundog_status canvas_write(const canvas_t *canvas, const char *path);

#endif
