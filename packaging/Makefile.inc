## What is installed beside the command, the library and the header.

pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = packaging/sundog.pc

cmakedir = $(libdir)/cmake/sundog
nodist_cmake_DATA = packaging/sundog-config.cmake packaging/sundog-config-version.cmake

nodist_man1_MANS = packaging/sundog.1

dist_doc_DATA = CHANGELOG.md LICENSE README.md
manualdir = $(docdir)/docs
manual_DATA = $(wildcard $(srcdir)/docs/*.*)
imagedir = $(manualdir)/images
image_DATA = $(wildcard $(srcdir)/docs/images/*.png)

EXTRA_DIST += \
	packaging/help-to-man.sed \
	packaging/sundog.1.in \
	packaging/sundog-config.cmake.in \
	packaging/sundog-config-version.cmake.in
CLEANFILES += $(nodist_cmake_DATA) $(nodist_man1_MANS)

## Configure would leave ${prefix} in these folders, which only pkg-config can expand.
fill_in = sed -e 's|@version[@]|$(VERSION)|' -e 's|@docdir[@]|$(docdir)|' \
	-e 's|@librarydir[@]|$(librarydir)|' -e 's|@rpath_links[@]|$(RPATH_LINKS)|' \
	-e "s|@libdir_to_includedir[@]|$$(realpath -m --relative-to='$(libdir)' '$(includedir)')|"

packaging/%.cmake: packaging/%.cmake.in Makefile
	$(AM_V_GEN)$(fill_in) $< >$@.tmp && mv $@.tmp $@

## The page takes its commands and options from the command itself, so it cannot go stale.
packaging/sundog.1: packaging/sundog.1.in packaging/help-to-man.sed sundog$(EXEEXT) Makefile
	$(AM_V_GEN)help=$$(./sundog$(EXEEXT) --help) && printf '%s\n' "$$help" | \
		sed -f $(srcdir)/packaging/help-to-man.sed | \
		$(fill_in) -e '/^@help[@]$$/{r /dev/stdin' -e 'd;}' $< >$@.tmp && mv $@.tmp $@
