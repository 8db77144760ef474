libplanner_la_SOURCES += \
	mesh/complete.c \
	mesh/derive.c mesh/derive.h \
	mesh/geometry.c mesh/geometry.h \
	mesh/icosahedron.c \
	mesh/locality.c mesh/locality.h \
	mesh/locate.c mesh/locate.h \
	mesh/merge.c mesh/merge.h \
	mesh/mesh.c mesh/mesh.h \
	mesh/partition.c mesh/partition.h \
	mesh/surface.c mesh/surface.h \
	mesh/sphere.c mesh/sphere.h

## ---- Tests ----

mesh_unit_tests = tests/unit/test_mesh
tests_unit_test_mesh_LDADD = $(runtime_test_libraries)

mesh_tests = \
	tests/meshes/bell.sh \
	tests/meshes/cdo.sh \
	tests/meshes/examples.sh \
	tests/meshes/files.sh \
	tests/meshes/formats.sh \
	tests/meshes/icon_host.sh \
	tests/meshes/places.sh \
	tests/meshes/ranges.sh \
	tests/meshes/surfaces.sh \
	tests/meshes/random.sh
check_PROGRAMS += tests/meshes/random_programs
TESTS += $(mesh_tests)
EXTRA_DIST += $(mesh_tests) tests/meshes/common.sh $(wildcard $(srcdir)/tests/meshes/*.stencil)
