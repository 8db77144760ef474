libplanner_la_SOURCES += \
	halo/aliasing.c halo/aliasing.h \
	halo/buffer_loads.c halo/buffer_loads.h \
	halo/copy.h \
	halo/copy_listed.h \
	halo/decomposition.c halo/decomposition.h \
	halo/exchange.c halo/exchange.h \
	halo/host_arrays.c halo/host_arrays.h \
	halo/lines.h \
	halo/lines_cpu.h \
	halo/lines_gpu.h \
	halo/nproma.c halo/nproma.h \
	halo/pack.c halo/pack.h \
	halo/plan.c halo/plan.h \
	halo/reduction.c halo/reduction.h \
	halo/strided_copy.c halo/strided_copy.h \
	halo/stale.c halo/stale.h \
	halo/grid/cartesian.c halo/grid/cartesian.h \
	halo/grid/decomposition.c \
	halo/grid/messages.c \
	halo/grid/overlap.c \
	halo/grid/subdomains.c halo/grid/subdomains.h \
	halo/grid/weights.c halo/grid/weights.h \
	halo/mesh/blocks.c halo/mesh/blocks.h \
	halo/mesh/decomposition.c
halo_texts = halo/copy.text.h halo/copy_listed.text.h halo/lines.text.h halo/lines_cpu.text.h \
	halo/lines_gpu.text.h
BUILT_SOURCES += $(halo_texts)
CLEANFILES += $(halo_texts)
