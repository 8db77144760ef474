#include "profile/output.h"

#include <stdlib.h>
#include <unistd.h>

#include "support/disk.h"

/* The files are written one at a time. */
static _Thread_local replacement_t replacement;

FILE *output_open(const char *path)
{
    FILE *file = NULL;
    if (!replacement_start(&replacement, path) ||
        !check_written(path, (file = fdopen(dup(replacement.descriptor), "w"))))
        replacement_finish(&replacement, false);
    return file;
}

bool output_close(FILE *file, const char *path)
{
    bool written = !ferror(file);
    return replacement_finish(&replacement, check_written(path, fclose(file) == 0 && written));
}
