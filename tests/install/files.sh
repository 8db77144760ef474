#!/usr/bin/env bash
# The installed command, its man page, the stencil library, what libsundog exports, and uninstalling.
# shellcheck source=tests/install/common.sh
source "${srcdir:?}/tests/install/common.sh"

installed=(env -u SUNDOG_LIBRARY LD_LIBRARY_PATH="$libdir" "$(staged bindir)/sundog")
expect 0 "${installed[@]}" --version
has out "$(staged_pkg_config --modversion)"

# The folder that the command searches is the one that got the stencil library.
echo 'use "absent.stencil"' >p.stencil
expect 1 "${installed[@]}" check p.stencil
searched=$(sed -n 's/.* in the library, //p' err)
diff -r "$srcdir/stencils/library" "$stage$searched" || fail "the stencil library differs"

# Without its markup, the man page has the words of --help, in their order.
page=$(staged man1dir)/sundog.1
expect 0 "${installed[@]}" --help
sed 's/^Usage://' out | tr -d ' \n' >help
sed -e 's/^\.[A-Z]*//' -e 's/\\-/-/g' -e 's/\\&//g' -e 's/\\e/\\/g' "$page" | tr -d ' \n' >words
has words "$(<help)"
! grep '@[a-z_]*@' "$page" || fail "the man page has a blank that was not filled in"

expect 0 readelf --dynamic "$libdir/libsundog.so"
has out 'soname: [libsundog.so.1]'
expect 0 "${compiler[@]}" -E "$includedir/sundog.h"
grep -oE '\bsundog_[a-z0-9_]+\(' out | tr -d '(' | sort -u >declared
has declared sundog_run_create
expect 0 nm --dynamic --defined-only --format=posix "$libdir/libsundog.so"
cut -d ' ' -f 1 out | sort | diff declared - || fail "the library does not export just the API"

make_staged uninstall
expect 0 find "$stage" ! -type d
prints_nothing
