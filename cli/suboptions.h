/* Parses the suboptions after the file of --output or --plot, as in "sea.nc:eta,u,every=100". */
#ifndef SUNDOG_CLI_SUBOPTIONS_H
#define SUNDOG_CLI_SUBOPTIONS_H

#include "cli/plot/raster.h"

typedef struct output_request {
    char *path; /* owns the memory of the fields' names */
    const char **fields;
    int fields_before_every; /* -1 if there is no `every` */
    sundog_output_options options;
} output_request_t;

/* Call output_request_free either way. */
bool output_request_parse(output_request_t *request, const char *text);
void output_request_free(output_request_t *request);

/* Checks the request against a loaded program, and has that gather its statistics. Only the program
 * tells whether a word such as "mean" is a choice or a name, so until then it is among the fields.
 */
sundog_status output_request_prepare(output_request_t *request, sundog_program *program);

/* Cuts the suboptions off the path, if it has any. */
bool view_parse(view_t *view, char *path);

#endif
