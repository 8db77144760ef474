/* A libFuzzer target for the choices of --output and --plot. Those of an output are also checked
 * against a program, and their statistics are added to it. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/suboptions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char PROGRAM[] = "grid 4, 3, 2; axis m = 2; field a, min[i, j], q[face i, j, m]\n"
                              "scalar s; step { a = a + 1 }; report max = sum(q)\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    output_request_t request;
    sundog_program *program = NULL;
    if (output_request_parse(&request, text)) {
        if (sundog_program_create(&program) || sundog_program_load_text(program, "p", PROGRAM))
            abort();
        output_request_prepare(&request, program);
    }
    sundog_program_destroy(program);
    output_request_free(&request);
    view_parse(&(view_t){0}, text);
    free(text);
    return 0;
}
