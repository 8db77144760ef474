#include "profile/profile.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/page.h"
#include "profile/timeline.h"
#include "support/error.h"

bool profile_trace(const char *folder, const char *output_folder, text_t *text)
{
    if (!folder[0])
        return fail_call("the name of the trace's folder is empty");
    arena_t *arena = text->arena;
    journal_list_t journals;
    schedule_t schedule;
    analysis_t analysis;
    if (!journals_read(arena, folder, &journals) || !schedule_make(arena, journals, &schedule) ||
        !analysis_make(arena, &schedule, &analysis))
        return false;
    path_t path = path_find(arena, &analysis);
    summary_t summary = summary_make(arena, &analysis, &path);
    summary_print(&summary, text);

    if (mkdir(output_folder, 0777) != 0 && errno != EEXIST)
        return fail("cannot make the folder '%s': %s", output_folder, strerror(errno));
    const char *slash = output_folder[strlen(output_folder) - 1] == '/' ? "" : "/";
    const char *page = arena_format(arena, "%s%s" PAGE_FILE, output_folder, slash);
    const char *timeline = arena_format(arena, "%s%s" TIMELINE_FILE, output_folder, slash);
    if (!page_write(&analysis, &path, &summary, page) ||
        !timeline_write(&schedule, &path, timeline))
        return false;
    text_add(text, "\nOpen %s in a browser, and %s in Perfetto.\n", page, timeline);
    return true;
}
