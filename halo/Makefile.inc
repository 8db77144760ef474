libplanner_la_SOURCES += \
	halo/aliasing.c halo/aliasing.h \
	halo/copy.h \
	halo/copy_listed.h \
	halo/decomposition.c halo/decomposition.h \
	halo/exchange.c halo/exchange.h \
	halo/host_arrays.c halo/host_arrays.h \
	halo/pack.c halo/pack.h \
	halo/plan.c halo/plan.h \
	halo/stale.c halo/stale.h \
	halo/grid/cartesian.c halo/grid/cartesian.h \
	halo/grid/decomposition.c \
	halo/grid/messages.c \
	halo/grid/overlap.c \
	halo/grid/subdomains.c halo/grid/subdomains.h \
	halo/grid/weights.c halo/grid/weights.h \
	halo/mesh/blocks.c halo/mesh/blocks.h \
	halo/mesh/decomposition.c
BUILT_SOURCES += halo/copy.text.h halo/copy_listed.text.h
CLEANFILES += halo/copy.text.h halo/copy_listed.text.h
