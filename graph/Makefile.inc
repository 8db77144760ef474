libplanner_la_SOURCES += \
	graph/access.c graph/access.h \
	graph/arithmetic.c graph/arithmetic.h \
	graph/bytes.c graph/bytes.h \
	graph/double_buffering.c \
	graph/expr_map.c graph/expr_map.h \
	graph/fusion_group.c graph/fusion_group.h \
	graph/graph.h \
	graph/resizable.c graph/resizable.h \
	graph/selects.c graph/selects.h \
	graph/shifted_copies.c graph/shifted_copies.h \
	graph/specialise.c graph/specialise.h \
	graph/verify.c graph/verify.h graph/verify_kernels.c graph/verify_statements.c \
	graph/vertical_boundaries.c graph/vertical_boundaries.h \
	graph/passes/blocking/branches.c \
	graph/passes/blocking/fewer_stores.c \
	graph/passes/blocking/flatten.c \
	graph/passes/blocking/temporal_blocking.c \
	graph/passes/blocking/time_block.c \
	graph/passes/blocking/unroll.c \
	graph/passes/blocking/blocking.h \
	graph/passes/buffer_reuse.c \
	graph/passes/column_temps.c \
	graph/passes/cost.c graph/passes/cost.h \
	graph/passes/dead_stores.c \
	graph/passes/edge_tests.c \
	graph/passes/finish_kernel.c graph/passes/finish_kernel.h \
	graph/passes/fission.c \
	graph/passes/fuse.c \
	graph/passes/hoist.c \
	graph/passes/lookup_tables.c \
	graph/passes/materialise.c \
	graph/passes/merge_sweeps.c \
	graph/passes/order_components.c graph/passes/order_components.h \
	graph/passes/outcomes.c graph/passes/outcomes.h \
	graph/passes/partial_sums.c \
	graph/passes/passes.h \
	graph/passes/pipeline.c \
	graph/passes/predication.c \
	graph/passes/reductions.c \
	graph/passes/scalar_code.c \
	graph/passes/speculate.c \
	graph/passes/split_sweeps.c \
	graph/passes/statements.c \
	graph/passes/sweep_inputs.c \
	graph/passes/sweep_run.c \
	graph/passes/sweeps.h \
	graph/passes/temporaries.c
