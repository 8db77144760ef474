#include "cli/plot/canvas.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "cli/messages.h"

_Static_assert(sizeof(colour_t) == 3, "libpng takes the pixels as they lie");

canvas_t canvas_make(int width, int height)
{
    canvas_t canvas = {width, height, memory_allocate((size_t)width * height, sizeof(colour_t))};
    canvas_fill(&canvas, (rectangle_t){0, 0, width, height}, (colour_t){255, 255, 255});
    return canvas;
}

void canvas_free(canvas_t *canvas)
{
    free(canvas->pixels);
}

static colour_t *pixel_at(canvas_t *canvas, int x, int y)
{
    bool inside = x >= 0 && x < canvas->width && y >= 0 && y < canvas->height;
    return inside ? &canvas->pixels[(size_t)y * canvas->width + x] : NULL;
}

void canvas_fill(canvas_t *canvas, rectangle_t area, colour_t colour)
{
    for (int y = area.top; y < area.top + area.height; y++) {
        for (int x = area.left; x < area.left + area.width; x++) {
            colour_t *pixel = pixel_at(canvas, x, y);
            if (pixel)
                *pixel = colour;
        }
    }
}

static double distance_to_line(double x, double y, const double from[2], const double to[2])
{
    double dx = to[0] - from[0], dy = to[1] - from[1], squared = dx * dx + dy * dy;
    double along = squared > 0 ? ((x - from[0]) * dx + (y - from[1]) * dy) / squared : 0;
    along = fmin(fmax(along, 0), 1);
    return hypot(x - from[0] - along * dx, y - from[1] - along * dy);
}

void canvas_stroke(canvas_t *canvas, const double from[2], const double to[2], double thickness)
{
    const double ink = 30, radius = (thickness + 1) / 2;
    int right = (int)(fmax(from[0], to[0]) + radius), bottom = (int)(fmax(from[1], to[1]) + radius);
    for (int y = (int)(fmin(from[1], to[1]) - radius); y <= bottom; y++) {
        for (int x = (int)(fmin(from[0], to[0]) - radius); x <= right; x++) {
            double cover = fmin(radius - distance_to_line(x, y, from, to), 1);
            colour_t *pixel = pixel_at(canvas, x, y);
            if (!pixel || cover <= 0)
                continue;
            /* Keeping the darker of the two stops joints from looking heavier than strokes. */
            uint8_t grey = (uint8_t)lround(255 - cover * (255 - ink));
            if (grey < pixel->green)
                *pixel = (colour_t){grey, grey, grey};
        }
    }
}

sundog_status canvas_write(const canvas_t *canvas, const char *path)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = canvas->width,
                       .height = canvas->height,
                       .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = memory_allocate(size, 1);
    sundog_status status =
        png_image_write_to_memory(&image, bytes, &size, 0, canvas->pixels, 0, NULL)
            ? sundog_replace_file(path, bytes, size)
            : message_fail(SUNDOG_ERROR, "cannot write '%s': %s", path, image.message);
    free(bytes);
    return status;
}
