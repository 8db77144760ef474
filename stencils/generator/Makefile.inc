## The back ends.
libplanner_la_SOURCES += \
	stencils/generator/body.c stencils/generator/body.h \
	stencils/generator/cpu.c \
	stencils/generator/cpu_host_row.c stencils/generator/cpu_host_row.h \
	stencils/generator/cpu_row.c stencils/generator/cpu_row.h \
	stencils/generator/cpu_staging.c stencils/generator/cpu_staging.h \
	stencils/generator/generator.h \
	stencils/generator/gpu.c stencils/generator/gpu.h \
	stencils/generator/gpu_pairs.c stencils/generator/gpu_pairs.h \
	stencils/generator/gpu_register_windows.c stencils/generator/gpu_register_windows.h \
	stencils/generator/gpu_shared_planes.c stencils/generator/gpu_shared_planes.h \
	stencils/generator/gpu_sweeps.c \
	stencils/generator/mesh.c stencils/generator/mesh.h \
	stencils/generator/mesh_column.c stencils/generator/mesh_column.h \
	stencils/generator/mesh_cpu.c \
	stencils/generator/mesh_gpu.c \
	stencils/generator/mesh_reuse.c stencils/generator/mesh_reuse.h \
	stencils/generator/names.c stencils/generator/names.h \
	stencils/generator/points.c stencils/generator/points.h \
	stencils/generator/reuse.c stencils/generator/reuse.h \
	stencils/generator/scopes.c stencils/generator/scopes.h \
	stencils/generator/source.c \
	stencils/generator/terms.c stencils/generator/terms.h \
	stencils/generator/variants.c
