#include "support/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/arena.h"

double cgroup_read_number(const char *folder, const char *name, const char *label, int position)
{
    char path[PATH_MAX];
    bool fits = snprintf(path, sizeof(path), "%s/%s", folder, name) < PATH_MAX;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (!file)
        return NAN;
    double number = NAN;
    char line[256];
    while (fgets(line, sizeof(line), file))
        if (strncmp(line, label, strlen(label)) == 0) {
            char *word = line + strlen(label), *end;
            for (int w = 0; w <= position; w++, word = end) {
                number = strtod(word, &end);
                number = end > word ? number : NAN;
            }
            break;
        }
    fclose(file);
    return number;
}

/* This function and the next read the files of both cgroup v1 and v2. A missing file gives NaN,
 * which fmin ignores. */
static double group_cores(const char *group)
{
    double v1 = cgroup_read_number(group, "cpu.cfs_quota_us", "", 0) /
                cgroup_read_number(group, "cpu.cfs_period_us", "", 0);
    double v2 =
        cgroup_read_number(group, "cpu.max", "", 0) / cgroup_read_number(group, "cpu.max", "", 1);
    return fmin(v1 > 0 ? v1 : NAN, v2);
}

/* The page cache counts as used memory, but Linux frees it on demand. */
static double group_free_memory(const char *group)
{
    static const struct {
        const char *limit, *used, *active, *inactive;
    } versions[] = {
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
         "total_inactive_file "},
        {"memory.max", "memory.current", "active_file ", "inactive_file "},
    };
    double least = NAN;
    for (int v = 0; v < COUNT_OF(versions); v++) {
        double limit = cgroup_read_number(group, versions[v].limit, "", 0);
        if (isnan(limit))
            continue;
        double cached = cgroup_read_number(group, "memory.stat", versions[v].active, 0) +
                        cgroup_read_number(group, "memory.stat", versions[v].inactive, 0);
        double used = cgroup_read_number(group, versions[v].used, "", 0) - fmax(cached, 0);
        least = fmin(least, limit - fmax(used, 0));
    }
    return least;
}

static bool is_listed(const char *word, char *list_with_commas)
{
    while (list_with_commas)
        if (strcmp(strsep(&list_with_commas, ","), word) == 0)
            return true;
    return false;
}

/* The least `measure` of this process's group and its ancestors; infinite if none has a limit. In a
 * container the deeper folders may be missing, because the group itself is mounted at the top. */
static double tightest_limit(const char *controller, double (*measure)(const char *group))
{
    double least = INFINITY;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return least;
    char line[PATH_MAX], group[2 * PATH_MAX];
    while (fgets(line, sizeof(line), file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"); /* empty in version 2 */
        if (!rest || (*controllers && !is_listed(controller, controllers)))
            continue;
        rest[strcspn(rest, "\n")] = '\0';
        for (char *end = rest + strlen(rest); end; end = strrchr(rest, '/')) {
            *end = '\0';
            snprintf(group, sizeof(group), "/sys/fs/cgroup/%s%s", *controllers ? controller : "",
                     rest);
            least = fmin(least, measure(group));
        }
    }
    fclose(file);
    return least;
}

double cgroup_cores(void)
{
    return tightest_limit("cpu", group_cores);
}

double cgroup_free_memory(void)
{
    return tightest_limit("memory", group_free_memory);
}
