/* Puts an analysis into sentences and tables. Times in tables are for one worker in one step. */
#ifndef SUNDOG_PROFILE_SUMMARY_H
#define SUNDOG_PROFILE_SUMMARY_H

#include "profile/path.h"
#include "profile/table.h"

typedef LIST(const char *) sentence_list_t;

typedef struct summary {
    const char *title;
    sentence_list_t facts, findings;
    LIST(table_t) tables;
} summary_t;

summary_t summary_make(arena_t *arena, const analysis_t *analysis, const path_t *path);

void summary_print(const summary_t *summary, text_t *text);

/* What a stretch of the critical path is called. */
const char *stretch_name(arena_t *arena, const schedule_t *schedule, const stretch_t *stretch);

#endif
