#include "cli/doctor.h"

#include "cli/launcher.h"
#include "cli/messages.h"

sundog_status doctor_command(const options_t *options)
{
    sundog_context *context;
    sundog_status status = launcher_create_context(&options->context, &context);
    if (status)
        return status;
    char *text;
    status = sundog_context_examine(context, &text);
    if (sundog_context_rank(context) == 0) {
        status = message_print_output(text, status);
        if (status)
            message_print_failure();
    }
    sundog_context_agree(context, SUNDOG_OK);
    sundog_context_destroy(context);
    return status;
}
