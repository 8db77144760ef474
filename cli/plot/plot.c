#include "cli/plot/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "cli/plot/font.h"
#include "cli/plot/scale.h"

/* In pixels. */
enum { MARGIN = 20, HEADING = 72, FOOTING = 62, TICK = 5, GAP = 6, BAR_GAP = 28, BAR_WIDTH = 18 };
enum { TICK_SPACING = 56, LINE_WIDTH = 3 };

static const double title_size = 1.5;
static const colour_t ink = {30, 30, 30}, paper = {255, 255, 255}, nan_grey = {160, 160, 160},
                      no_mesh = {215, 205, 185};

typedef struct plot {
    const raster_t *raster;
    char title[160], remarks[256];
    bool has_bar; /* it is no profile; and some value is finite, or the view has limits */
    scale_t scale;
    const char *names[2];
    bool by_index[2];
    long double extent[2][2]; /* along each axis, the indices, coordinates or values at its ends */
    ticks_t axis_ticks[2], bar_ticks;
    rectangle_t map, bar;
    canvas_t canvas;
} plot_t;

/* Adds to the text in an array. */
#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static void compose_heading(plot_t *plot, const char *field, int64_t step)
{
    const raster_t *raster = plot->raster;
    APPEND(plot->title, "%.64s at step %" PRId64, field, step);
    if (raster->shape[2] > 1)
        APPEND(plot->title, ", %s %c = %" PRId64 " of %d",
               raster->view.axis == 2 ? "level" : "section", 'i' + raster->view.axis,
               raster->view.index, raster->shape[2]);

    if (raster->least <= raster->most)
        APPEND(plot->remarks, "min %.6g,  max %.6g", raster->least, raster->most);
    else
        APPEND(plot->remarks, "no finite values");
    if (raster->nans)
        APPEND(plot->remarks, ",  %" PRId64 " NaN%s", raster->nans,
               raster->values_axis < 0 ? " (grey)" : "");
    if (raster->infinities)
        APPEND(plot->remarks, ",  %" PRId64 " infinite", raster->infinities);
    if (raster->merge[0] > 1 || raster->merge[1] > 1)
        APPEND(plot->remarks, ",  means of %d x %d points", raster->merge[0], raster->merge[1]);
    for (int axis = 0; axis < 2; axis++)
        if (raster->axis_units[axis] && *raster->axis_units[axis])
            APPEND(plot->remarks, ",  %.24s in %.24s", raster->axis_names[axis],
                   raster->axis_units[axis]);
}

/* The values of a profile get a margin, unless the view fixes that end. */
static void choose_axes(plot_t *plot, double least, double most)
{
    static const char *const letters[] = {"i", "j", "k"};
    const raster_t *raster = plot->raster;
    for (int axis = 0; axis < 2; axis++) {
        long double *extent = plot->extent[axis];
        const char *name = raster->axis_names[axis];
        plot->by_index[axis] = !name && axis != raster->values_axis;
        plot->names[axis] = plot->by_index[axis] ? letters[raster->axes[axis]] : name ? name : "";
        extent[0] = name ? raster->extent[axis][0] : -0.5;
        extent[1] =
            name ? raster->extent[axis][1] : raster->cell_count[axis] * raster->merge[axis] - 0.5;
        if (axis != raster->values_axis || least > most)
            continue;
        long double margin = ((long double)most - least) / 20;
        extent[0] = least - (least == most               ? fmax(1, fabs(most))
                             : isnan(raster->view.least) ? margin
                                                         : 0);
        extent[1] = most + (least == most              ? fmax(1, fabs(most))
                            : isnan(raster->view.most) ? margin
                                                       : 0);
    }
}

static int widest_label(const ticks_t *ticks)
{
    int widest = 0;
    for (int n = 0; n < ticks->count; n++)
        widest = (int)fmax(widest, font_width(ticks->labels[n], 1));
    return widest;
}

/* Places the parts, and makes a canvas that holds them. */
static void lay_out(plot_t *plot)
{
    const raster_t *raster = plot->raster;
    int width = raster_pixels(raster, 0), height = raster_pixels(raster, 1);
    int index_width = font_width("00", 1) * (int)log10(10.0 * raster->shape[0]) / 2;
    const int intervals[2] = {plot->by_index[0] ? width / (TICK_SPACING + index_width)
                                                : width / (2 * TICK_SPACING) + 1,
                              height / TICK_SPACING + 1};
    for (int axis = 0; axis < 2; axis++) {
        const long double *ends = plot->extent[axis];
        plot->axis_ticks[axis] =
            plot->by_index[axis] ? ticks_choose(0, raster->shape[axis] - 1, intervals[axis], true)
                                 : ticks_choose(fminl(ends[0], ends[1]), fmaxl(ends[0], ends[1]),
                                                intervals[axis], false);
    }
    /* With five intervals there are always two ticks or more. */
    if (plot->has_bar)
        plot->bar_ticks = ticks_choose(plot->scale.low, plot->scale.high,
                                       (int)fmax(5, (double)height / TICK_SPACING), false);

    int name_width = plot->by_index[1] ? 0 : font_width(plot->names[1], title_size);
    int left = 2 * MARGIN + name_width + widest_label(&plot->axis_ticks[1]) + GAP + TICK;
    plot->map = (rectangle_t){left, HEADING, width, height};
    plot->bar = (rectangle_t){left + width + BAR_GAP, HEADING, BAR_WIDTH, height};
    int bar_end = plot->bar.left + BAR_WIDTH + TICK + GAP + widest_label(&plot->bar_ticks);
    double heading = fmax(font_width(plot->title, title_size), font_width(plot->remarks, 1));
    plot->canvas =
        canvas_make((int)fmax(bar_end, left + heading) + MARGIN, HEADING + height + FOOTING);
}

static void draw_frame(canvas_t *canvas, rectangle_t area)
{
    canvas_fill(canvas, (rectangle_t){area.left - 1, area.top - 1, area.width + 2, area.height + 2},
                ink);
}

/* The canvas's row for one that is so many pixels from the start of the vertical axis. */
static int row_of(const plot_t *plot, int offset)
{
    return plot->map.top + (plot->raster->view.flipped ? offset : plot->map.height - 1 - offset);
}

/* A cell shows the mean of its points, unless most of them are NaN. */
static double cell_value(const cell_t *cell)
{
    return cell->nans > cell->numbers ? NAN : (double)(cell->sum / cell->numbers);
}

static colour_t cell_colour(const scale_t *scale, const cell_t *cell)
{
    if (!cell->numbers && !cell->nans)
        return no_mesh;
    double mean = cell_value(cell);
    return isnan(mean) ? nan_grey : scale_colour(scale, scale_fraction(scale, mean));
}

static void draw_map(plot_t *plot)
{
    rectangle_t map = plot->map;
    draw_frame(&plot->canvas, map);
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width; x++)
            canvas_fill(&plot->canvas, (rectangle_t){map.left + x, row_of(plot, y), 1, 1},
                        cell_colour(&plot->scale, raster_cell(plot->raster, x, y)));
}

/* How many pixels a place lies from the start of the axis. One beyond an end is drawn there. */
static int offset_of(const plot_t *plot, int axis, long double place)
{
    const long double *extent = plot->extent[axis];
    int pixels = raster_pixels(plot->raster, axis);
    return (int)fminl(pixels - 1, fmaxl(0, (place - extent[0]) / (extent[1] - extent[0]) * pixels));
}

/* The line has a gap at each NaN. */
static void draw_profile(plot_t *plot)
{
    const raster_t *raster = plot->raster;
    int along = !raster->values_axis, merge = raster->merge[along];
    draw_frame(&plot->canvas, plot->map);
    canvas_fill(&plot->canvas, plot->map, paper);
    double last[2] = {NAN, NAN};
    for (int cell = 0; cell < raster->cell_count[along]; cell++) {
        int point = MIN(cell * merge + merge / 2, raster->shape[along] - 1);
        double places[2];
        places[along] = raster->positions[along] ? raster->positions[along][point] : point;
        places[!along] = cell_value(&raster->cells[cell]);
        double next[2] = {plot->map.left + offset_of(plot, 0, places[0]),
                          row_of(plot, offset_of(plot, 1, places[1]))};
        if (!isnan(places[!along]))
            canvas_stroke(&plot->canvas, isnan(last[0]) ? next : last, next, LINE_WIDTH);
        last[0] = isnan(places[!along]) ? NAN : next[0];
        last[1] = next[1];
    }
}

static void draw_axes(plot_t *plot)
{
    canvas_t *canvas = &plot->canvas;
    rectangle_t map = plot->map;
    int bottom = map.top + map.height, baseline = bottom + TICK + GAP + FONT_HEIGHT;
    const ticks_t *ticks = &plot->axis_ticks[0];
    for (int n = 0; n < ticks->count; n++) {
        int x = map.left + offset_of(plot, 0, ticks->values[n]);
        canvas_fill(canvas, (rectangle_t){x, bottom, 1, TICK}, ink);
        font_draw(canvas, x - font_width(ticks->labels[n], 1) / 2, baseline, ticks->labels[n], 1);
    }
    font_draw(canvas, map.left + map.width / 2, baseline + MARGIN + GAP, plot->names[0],
              title_size);

    ticks = &plot->axis_ticks[1];
    for (int n = 0; n < ticks->count; n++) {
        int y = row_of(plot, offset_of(plot, 1, ticks->values[n]));
        canvas_fill(canvas, (rectangle_t){map.left - TICK, y, TICK, 1}, ink);
        font_draw(canvas, map.left - TICK - GAP - font_width(ticks->labels[n], 1),
                  y + FONT_HEIGHT / 2, ticks->labels[n], 1);
    }
    font_draw(canvas, MARGIN, map.top + (map.height + FONT_HEIGHT) / 2, plot->names[1], title_size);
}

static void draw_bar(plot_t *plot)
{
    canvas_t *canvas = &plot->canvas;
    const scale_t *scale = &plot->scale;
    rectangle_t bar = plot->bar;
    int last_row = bar.top + bar.height - 1, right = bar.left + bar.width;
    draw_frame(canvas, bar);
    for (int y = 0; y < bar.height; y++) {
        double fraction = scale->low == scale->high ? 0.5 : y / (bar.height - 1.0);
        canvas_fill(canvas, (rectangle_t){bar.left, last_row - y, bar.width, 1},
                    scale_colour(scale, fraction));
    }
    const ticks_t *ticks = &plot->bar_ticks;
    for (int n = 0; n < ticks->count; n++) {
        int y = last_row - (int)lround(scale_fraction(scale, ticks->values[n]) * (bar.height - 1));
        canvas_fill(canvas, (rectangle_t){right, y, TICK, 1}, ink);
        font_draw(canvas, right + TICK + GAP, y + FONT_HEIGHT / 2, ticks->labels[n], 1);
    }
}

sundog_status plot_write(const raster_t *raster, const char *field, int64_t step, const char *path)
{
    const view_t *view = &raster->view;
    double least = isnan(view->least) ? fmin(raster->least, view->most) : view->least;
    double most = isnan(view->most) ? fmax(raster->most, view->least) : view->most;
    plot_t plot = {.raster = raster, .has_bar = least <= most && raster->values_axis < 0};
    plot.scale = plot.has_bar ? scale_make(least, most) : scale_make(0, 0);
    compose_heading(&plot, field, step);
    choose_axes(&plot, least, most);
    lay_out(&plot);

    font_draw(&plot.canvas, plot.map.left, HEADING - 2 * MARGIN, plot.title, title_size);
    font_draw(&plot.canvas, plot.map.left, HEADING - MARGIN + GAP, plot.remarks, 1);
    (raster->values_axis < 0 ? draw_map : draw_profile)(&plot);
    draw_axes(&plot);
    if (plot.has_bar)
        draw_bar(&plot);
    sundog_status status = canvas_write(&plot.canvas, path);
    canvas_free(&plot.canvas);
    return status;
}
