#include "runtime/io/cf/groups.h"

#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#include "support/text.h"

enum { MOST_NAMES_LISTED = 60 };

static bool go_up(int *group)
{
    return nc_inq_grp_parent(*group, group) == NC_NOERR;
}

/* Goes to the group that a path leads to, and gives the name at its end; or NULL. */
static const char *follow_path(int *group, const char *path)
{
    while (path[0] == '/' && go_up(group))
        continue;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        char name[NC_MAX_NAME + 1];
        snprintf(name, sizeof(name), "%.*s", (int)(slash - path), path);
        if (!name[0] || strcmp(name, ".") == 0)
            continue;
        if (strcmp(name, "..") == 0 ? !go_up(group) : nc_inq_grp_ncid(*group, name, group))
            return NULL;
    }
    return path;
}

bool cf_find_variable(int group, const char *name, cf_place_t *place)
{
    const char *last = follow_path(&group, name);
    while (last && nc_inq_varid(group, last, &place->id) != NC_NOERR)
        if (last != name || !go_up(&group))
            return false;
    place->group = group;
    return last;
}

/* netCDF itself looks for a dimension in the groups above. */
bool cf_find_dimension(int group, const char *name, cf_place_t *place)
{
    const char *last = follow_path(&group, name);
    place->group = group;
    return last && nc_inq_dimid(group, last, &place->id) == NC_NOERR;
}

const char *cf_group_path(arena_t *arena, int group)
{
    size_t length = 0;
    nc_inq_grpname_full(group, &length, NULL);
    char *path = ARENA_NEW(arena, char, length + 2);
    nc_inq_grpname_full(group, NULL, path);
    return path;
}

static void list_group(text_t *names, int group, int *count)
{
    const char *path = cf_group_path(names->arena, group) + 1;
    char name[NC_MAX_NAME + 1];
    for (int id = 0; nc_inq_varname(group, id, name) == NC_NOERR; id++)
        if (++*count <= MOST_NAMES_LISTED)
            text_add(names, "%s%s%s%s", *count > 1 ? ", " : "", path, path[0] ? "/" : "", name);
    int child_count = 0;
    nc_inq_grps(group, &child_count, NULL);
    int *children = ARENA_NEW(names->arena, int, child_count + 1);
    nc_inq_grps(group, NULL, children);
    for (int n = 0; n < child_count; n++)
        list_group(names, children[n], count);
}

const char *cf_list_variables(arena_t *arena, int netcdf)
{
    text_t names = {.arena = arena};
    int count = 0;
    list_group(&names, netcdf, &count);
    if (count > MOST_NAMES_LISTED)
        text_add(&names, " and %d more", count - MOST_NAMES_LISTED);
    return count ? text_string(&names) : "none";
}
