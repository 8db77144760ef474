/* Writes a profile as one self-contained HTML file: the summary's tables, and charts that page.js
 * draws. A large trace is cut to an excerpt of its timeline, so the page always stays small. */
#ifndef SUNDOG_PROFILE_PAGE_H
#define SUNDOG_PROFILE_PAGE_H

#include "profile/summary.h"

bool page_write(const analysis_t *analysis, const path_t *path, const summary_t *summary,
                const char *file_path);

#endif
