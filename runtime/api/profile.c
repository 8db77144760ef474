/* The public function behind `sundog profile`. */
#include "profile/profile.h"

#include <string.h>

#include "runtime/api/api.h"

sundog_status sundog_trace_profile(const char *folder, const char *output_folder, char **text)
{
    if (text)
        *text = NULL;
    if (!GIVEN(folder) || !GIVEN(text))
        return SUNDOG_WRONG_CALL;
    arena_t arena = {0};
    text_t summary = {.arena = &arena};
    bool done = profile_trace(folder, output_folder ? output_folder : folder, &summary);
    if (summary.length && !(*text = strdup(text_string(&summary))))
        done = fail("there is no memory for the profile's text");
    arena_free(&arena);
    return status_of(done);
}
