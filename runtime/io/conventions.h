/* How each kind of domain is described in netCDF files: a grid by the CF conventions, and a mesh by
 * UGRID. The rest of this folder asks this table, and never which kind of domain it has. */
#ifndef SUNDOG_RUNTIME_IO_CONVENTIONS_H
#define SUNDOG_RUNTIME_IO_CONVENTIONS_H

#include "mesh/mesh.h"
#include "runtime/io/ncfile.h"
#include "stencils/program.h"

typedef struct conventions {
    const char *name; /* for the attribute Conventions */

    /* The dimension along one of a field's axes, or NULL if files have none for that axis. */
    const char *(*dimension_name)(const domain_t *domain, axes_t axes, int axis);

    /* The domain's description uses the dimensions of these axes, so inputs cannot rename them. */
    axes_t fixed_names;

    /* An input for a field with one of these axes may have its dimensions in any order. */
    axes_t any_order;

    /* These write the variables that describe the domain; those that only fields with some axes
     * need; and the attributes that tie a field to them. They are NULL if there are none. */
    void (*describe_domain)(ncfile_t *file, const domain_t *domain);
    void (*describe_location)(ncfile_t *file, const domain_t *domain, axes_t axes);
    void (*describe_field)(ncfile_t *file, int variable, const domain_t *domain, axes_t axes);

    /* Fails if an input's variable lies elsewhere than a field with these axes, along the domain's
     * indirect ones. `dimension` is the variable's for those. It is NULL if there are none. */
    bool (*check_input)(arena_t *arena, int netcdf, const char *path, int variable, int dimension,
                        const domain_t *domain, axes_t axes);

    /* A checkpoint keeps where the domain's own points lie, and a restart compares that. Both are
     * NULL if the points have only the coordinates of their inputs. */
    void (*save_place)(ncfile_t *file, const domain_t *domain);
    bool (*check_place)(int netcdf, const char *path, const domain_t *domain);

    /* If elements along i have been merged, gives the number that each has in the domain's source,
     * ascending, and how many that has; or else NULL. The function too may be NULL. */
    const int *(*source_index)(const domain_t *domain, axes_t axes, int *source_count);

    /* The table of a neighbourhood whose slots an extra dimension runs over; NULL if none can. */
    const table_t *(*neighbour_table)(const domain_t *domain, int neighbourhood);
} conventions_t;

const conventions_t *conventions_of(const domain_t *domain);

#endif
