libplanner_la_SOURCES += \
	graph/access.c graph/access.h \
	graph/bytes.c graph/bytes.h \
	graph/graph.h \
	graph/resizable.c graph/resizable.h \
	graph/specialise.c graph/specialise.h \
	graph/passes/buffer_reuse.c graph/passes/buffer_reuse.h \
	graph/passes/column_temps.c graph/passes/column_temps.h \
	graph/passes/cost.c graph/passes/cost.h \
	graph/passes/finish_kernel.c graph/passes/finish_kernel.h \
	graph/passes/fuse.c graph/passes/fuse.h \
	graph/passes/hoist.c graph/passes/hoist.h \
	graph/passes/lookup_tables.c graph/passes/lookup_tables.h \
	graph/passes/materialise.c graph/passes/materialise.h \
	graph/passes/order_components.c graph/passes/order_components.h \
	graph/passes/partial_sums.c graph/passes/partial_sums.h \
	graph/passes/pipeline.c \
	graph/passes/speculate.c graph/passes/speculate.h \
	graph/passes/split_sweeps.c graph/passes/split_sweeps.h \
	graph/passes/substitute.c graph/passes/substitute.h \
	graph/passes/temporal_blocking.c graph/passes/temporal_blocking.h \
	graph/passes/vertical_boundaries.c graph/passes/vertical_boundaries.h
