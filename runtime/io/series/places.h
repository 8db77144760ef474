/* The variables of a netCDF file of series that say what and where its stations are: their names,
 * their indices or cells, the list's columns, and their coordinates on the grid or the mesh. */
#ifndef SUNDOG_RUNTIME_IO_SERIES_PLACES_H
#define SUNDOG_RUNTIME_IO_SERIES_PLACES_H

#include "runtime/io/input/inputs.h"

typedef struct station_variable {
    int id;
    const double *values;
} station_variable_t;

typedef struct stations {
    ncfile_t *file;
    const point_list_t *list;
    int dimension, names;
    size_t name_length;
    LIST(station_variable_t) variables;
    text_t coordinates; /* the names of them all, for a series' attribute `coordinates` */
} stations_t;

/* These are for rank 0. The first defines the dimension and all but the coordinates. */
stations_t stations_define(ncfile_t *file, const domain_t *domain, const point_list_t *list);

/* Adds those of the longitudes and latitudes, or x and y, that the run knows and the list lacks. */
void stations_add_places(stations_t *stations, const inputs_t *inputs);

/* Writes the values, once the file's definitions have ended. */
void stations_put(const stations_t *stations);

#endif
