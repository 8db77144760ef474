## The code generators: what all back ends share, and then those of each target.
libplanner_la_SOURCES += \
	stencils/generator/back_end.h \
	stencils/generator/body.c stencils/generator/body.h \
	stencils/generator/device_model.c stencils/generator/device_model.h \
	stencils/generator/generator.c stencils/generator/generator.h \
	stencils/generator/mesh.c stencils/generator/mesh.h \
	stencils/generator/mesh_column.c stencils/generator/mesh_column.h \
	stencils/generator/mesh_reuse.c \
	stencils/generator/names.c stencils/generator/names.h \
	stencils/generator/points.c stencils/generator/points.h \
	stencils/generator/reuse.c stencils/generator/reuse.h \
	stencils/generator/scopes.c \
	stencils/generator/source.c \
	stencils/generator/terms.c stencils/generator/terms.h \
	stencils/generator/workload.c stencils/generator/workload.h \
	stencils/generator/cpu/cpu.h \
	stencils/generator/cpu/loops.c \
	stencils/generator/cpu/mesh.c \
	stencils/generator/cpu/reductions.c \
	stencils/generator/cpu/row.c \
	stencils/generator/cpu/staging.c stencils/generator/cpu/staging.h \
	stencils/generator/cpu/stores.c \
	stencils/generator/cpu/variants.c \
	stencils/generator/gpu/function.c \
	stencils/generator/gpu/gpu.h \
	stencils/generator/gpu/loops.c \
	stencils/generator/gpu/march.c stencils/generator/gpu/march.h \
	stencils/generator/gpu/mesh.c \
	stencils/generator/gpu/pairs.c \
	stencils/generator/gpu/pipeline.c \
	stencils/generator/gpu/shared_planes.c \
	stencils/generator/gpu/sweeps.c \
	stencils/generator/gpu/variants.c
