#include "runtime/io/hdf5/library.h"

#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* netCDF has no call for this, and HDF5 reads the variable once, when it first deals with files. */
void hdf5_start(void)
{
    static const char variable[] = "HDF5_USE_FILE_LOCKING";
    if (getenv(variable))
        return;
    setenv(variable, "FALSE", false);
    H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE);
    unsetenv(variable);
}

hid_t hdf5_open(const char *path)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* a setting of each thread */
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return file;
}

hid_t hdf5_find_open(const char *name)
{
    ssize_t count = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE);
    hid_t *files = count > 0 ? malloc(sizeof(hid_t) * (size_t)count) : NULL, found = -1;
    count = files ? H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, (size_t)count, files) : 0;
    for (ssize_t n = 0; n < count; n++) {
        char own[NC_MAX_NAME] = "";
        if (H5Fget_name(files[n], own, sizeof(own)) > 0 && strcmp(own, name) == 0)
            found = files[n];
    }
    free(files);
    return found;
}

/* netCDF renames a variable that has the name of a dimension without being its coordinate. */
hid_t hdf5_open_variable(hid_t file, const char *name)
{
    char renamed[2 * NC_MAX_NAME];
    snprintf(renamed, sizeof(renamed), "_nc4_non_coord_%s", name);
    return H5Dopen2(file, H5Lexists(file, renamed, H5P_DEFAULT) > 0 ? renamed : name, H5P_DEFAULT);
}

/* A reference to an object is its address, in every version of HDF5. */
bool hdf5_find_header(hid_t object, uint64_t *address)
{
    hobj_ref_t reference = 0;
    bool found = H5Rcreate(&reference, object, ".", H5R_OBJECT, -1) >= 0;
    *address = reference;
    return found;
}
