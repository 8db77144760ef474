# SUNDOG_METIS
# Sets METIS_CFLAGS and METIS_LIBS. METIS has no pkg-config module.
AC_DEFUN([SUNDOG_METIS], [
AC_ARG_VAR([METIS_CFLAGS], [C compiler flags for METIS])
AC_ARG_VAR([METIS_LIBS], [linker flags for METIS; by default -lmetis -lm])
: "${METIS_LIBS:=-lmetis -lm}"
SUNDOG_THIRD_PARTY([METIS])
SUNDOG_TRY_LINK([METIS], [#include <metis.h>],
    [idx_t options@<:@METIS_NOPTIONS@:>@; METIS_SetDefaultOptions(options);], [],
    [AC_MSG_ERROR([METIS 5 was not found.
Install it (libmetis-dev on Debian and Ubuntu), or set METIS_CFLAGS and METIS_LIBS.])])
])
