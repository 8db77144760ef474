#include "cli/launcher.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/messages.h"

int launcher_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", NULL};
    for (int n = 0; names[n]; n++) {
        const char *rank = getenv(names[n]);
        if (rank)
            return (int)strtol(rank, NULL, 10);
    }
    return -1;
}

sundog_status launcher_create_context(const sundog_context_options *options,
                                      sundog_context **context)
{
    sundog_status status = sundog_context_create(options, context);
    /* mpirun ends all ranks when one fails, so the others give rank 0 time to print. */
    if (status && launcher_rank() > 0)
        sleep(1);
    else if (status)
        message_print_failure();
    return status;
}

bool launcher_on_any_rank(sundog_context *context, bool holds)
{
    return sundog_context_agree(context, holds ? SUNDOG_ERROR : SUNDOG_OK) != SUNDOG_OK;
}
