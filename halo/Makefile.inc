libplanner_la_SOURCES += \
	halo/aliasing.c halo/aliasing.h \
	halo/copy.h \
	halo/copy_listed.h \
	halo/decomposition.c halo/decomposition.h \
	halo/exchange.c halo/exchange.h \
	halo/host_arrays.c halo/host_arrays.h \
	halo/mesh_blocks.c halo/mesh_blocks.h \
	halo/mesh_halos.c halo/mesh_halos.h \
	halo/overlap.c halo/overlap.h \
	halo/pack.c halo/pack.h \
	halo/plan.c halo/plan.h \
	halo/stale.c halo/stale.h \
	halo/subdomains.c halo/subdomains.h \
	halo/weights.c halo/weights.h
BUILT_SOURCES += halo/copy.text.h halo/copy_listed.text.h
CLEANFILES += halo/copy.text.h halo/copy_listed.text.h
