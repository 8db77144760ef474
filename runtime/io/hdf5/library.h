/* Calls to HDF5, the library below netCDF-4, for what netCDF does not tell: where things lie in a
 * file. The caller holds the netCDF lock. */
#ifndef SUNDOG_RUNTIME_IO_HDF5_LIBRARY_H
#define SUNDOG_RUNTIME_IO_HDF5_LIBRARY_H

#include <hdf5.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts HDF5 without its file locks, as it fails on a file system that has none. This has no
 * effect if the host model has started HDF5, or if the user has made a choice. */
void hdf5_start(void);

/* Opens a file to read it. Like HDF5's own functions, these give a negative id if they fail, which
 * makes later calls fail too. */
hid_t hdf5_open(const char *path);

/* The id of a file that netCDF has open. It stays netCDF's to close. */
hid_t hdf5_find_open(const char *name);

/* The dataset of a netCDF variable. */
hid_t hdf5_open_variable(hid_t file, const char *name);

/* Gives the address of a group's or a dataset's header. */
bool hdf5_find_header(hid_t object, uint64_t *address);

#endif
