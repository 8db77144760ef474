libplanner_la_SOURCES += \
	halo/ahead.c halo/ahead.h \
	halo/copy.h halo/copy_listed.h \
	halo/describe.c halo/describe.h \
	halo/exchange.c halo/exchange.h \
	halo/forecast.c halo/forecast.h \
	halo/lattice.c halo/lattice.h \
	halo/layout.c halo/layout.h \
	halo/loads.c halo/loads.h \
	halo/mesh_halos.c halo/mesh_halos.h \
	halo/outline.c halo/outline.h \
	halo/overlap.c halo/overlap.h \
	halo/pack.c halo/pack.h \
	halo/patches.c halo/patches.h \
	halo/plan.c halo/plan.h \
	halo/prediction.c halo/prediction.h \
	halo/print.c halo/print.h halo/print_dot.c halo/print_fold.c halo/print_fold.h \
	halo/shares.c halo/shares.h \
	halo/sources.c halo/sources.h \
	halo/stale.c halo/stale.h \
	halo/traffic.c halo/traffic.h \
	halo/weights.c halo/weights.h \
	halo/wrapped.c halo/wrapped.h
BUILT_SOURCES += halo/copy.text.h halo/copy_listed.text.h
CLEANFILES += halo/copy.text.h halo/copy_listed.text.h
