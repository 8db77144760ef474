/* Parses the suboptions after the file of --output or --plot, as in "sea.nc:eta,u,every=100". */
#ifndef SUNDOG_CLI_SUBOPTIONS_H
#define SUNDOG_CLI_SUBOPTIONS_H

#include "cli/plot/raster.h"

typedef struct output_request {
    char *path; /* owns the memory of the fields' names */
    const char **fields;
    sundog_output_options options;
} output_request_t;

/* Call output_request_free either way. */
bool output_request_parse(output_request_t *request, const char *text);
void output_request_free(output_request_t *request);

/* Cuts the suboptions off the path, if it has any. */
bool view_parse(view_t *view, char *path);

#endif
