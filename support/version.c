#include <config.h>

#include "sundog.h"

const char *sundog_version(void)
{
    return PACKAGE_VERSION;
}
