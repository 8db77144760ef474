/* The choices that may follow the file of --output or --plot, as in "sea.nc:eta,u,every=100". */
#ifndef SUNDOG_CLI_SUBOPTIONS_H
#define SUNDOG_CLI_SUBOPTIONS_H

#include "sundog.h"

typedef struct output_request {
    char *path; /* owns the memory of the fields' names */
    const char **fields;
    sundog_output_options options;
} output_request_t;

/* Call output_request_free either way. */
bool output_request_parse(output_request_t *request, const char *text);
void output_request_free(output_request_t *request);

/* What a picture shows: the plane at an index of one axis. */
typedef struct view {
    int axis;
    int64_t index;      /* from the end, if it is negative */
    bool flipped;       /* the upright axis runs downward */
    double least, most; /* of the colours; or NaN, to follow the values */
    int64_t every;      /* steps between frames; 0 for one picture at the end */
} view_t;

/* Cuts the choices off the path, if it has any. */
bool view_parse(view_t *view, char *path);

#endif
