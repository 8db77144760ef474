# SUNDOG_THIRD_PARTY(NAME)
# Rewrites NAME_CFLAGS so that the package's headers raise no warnings, and adds to LIBS so that its
# libraries are found at run time without LD_LIBRARY_PATH. A linker with a system root of its own, as
# conda's, needs to be told those folders again, also in users' programs: by RPATH_LINKS.
# (@%:@ is a "#" hidden from m4.)
AC_DEFUN([SUNDOG_THIRD_PARTY], [
sundog_flags=
for sundog_flag in $[]$1_CFLAGS; do
    AS_CASE([$sundog_flag],
        [-I/usr/include], [],
        [-I*], [sundog_flags="$sundog_flags -isystem ${sundog_flag@%:@-I}"],
        [sundog_flags="$sundog_flags $sundog_flag"])
done
$1_CFLAGS=$sundog_flags
for sundog_flag in $[]$1_LIBS; do
    AS_CASE([$sundog_flag],
        [-L*/stubs], [],
        [-L/*], [
            sundog_link=-Wl,-rpath-link,${sundog_flag@%:@-L}
            AS_CASE([" $RPATH_LINKS "], [*" $sundog_link "*], [], [
                RPATH_LINKS="${RPATH_LINKS:+$RPATH_LINKS }$sundog_link"
                LIBS="$LIBS -Wl,-rpath,${sundog_flag@%:@-L} $sundog_link"])])
done
AC_SUBST([RPATH_LINKS])
])

# SUNDOG_PACKAGE(NAME, MODULE, DEBIAN-PACKAGE)
# Sets NAME_CFLAGS and NAME_LIBS from a pkg-config module that Sundog cannot do without.
AC_DEFUN([SUNDOG_PACKAGE], [
PKG_CHECK_MODULES([$1], [$2], [SUNDOG_THIRD_PARTY([$1])],
    [AC_MSG_ERROR([$2 was not found.
Install it ($3 on Debian and Ubuntu), or add the folder of its .pc file to PKG_CONFIG_PATH.])])
])

# SUNDOG_TRY_LINK(NAME, PROLOGUE, BODY, IF-LINKED, IF-NOT)
# Links a program with NAME_CFLAGS and NAME_LIBS.
AC_DEFUN([SUNDOG_TRY_LINK], [
sundog_saved_CPPFLAGS=$CPPFLAGS sundog_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $[]$1_CFLAGS" LIBS="$[]$1_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[$2]], [[$3]])], [sundog_linked=yes], [sundog_linked=no])
CPPFLAGS=$sundog_saved_CPPFLAGS LIBS=$sundog_saved_LIBS
AS_IF([test $sundog_linked = yes], [$4], [$5])
])
