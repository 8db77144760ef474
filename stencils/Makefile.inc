include stencils/language/Makefile.inc

libplanner_la_SOURCES += \
	stencils/accumulator.c stencils/accumulator.h \
	stencils/expr.c stencils/expr.h \
	stencils/field.c stencils/field.h \
	stencils/interpreter.c stencils/interpreter.h \
	stencils/kernel.c stencils/kernel.h \
	stencils/layers.c stencils/layers.h \
	stencils/mesh_layers.c stencils/mesh_layers.h \
	stencils/operation.c stencils/operation.h \
	stencils/points.c stencils/points.h \
	stencils/probe.c stencils/probe.h \
	stencils/program.c stencils/program.h \
	stencils/region.c stencils/region.h \
	stencils/target.h \
	stencils/topology.c stencils/topology.h \
	stencils/walk.c stencils/walk.h \
	stencils/watch.c stencils/watch.h \
	stencils/generator/body.c stencils/generator/body.h \
	stencils/generator/cpu.c \
	stencils/generator/cpu_host_row.c stencils/generator/cpu_host_row.h \
	stencils/generator/cpu_row.c stencils/generator/cpu_row.h \
	stencils/generator/cpu_staging.c stencils/generator/cpu_staging.h \
	stencils/generator/generator.h \
	stencils/generator/gpu.c stencils/generator/gpu.h \
	stencils/generator/gpu_pairs.c stencils/generator/gpu_pairs.h \
	stencils/generator/gpu_planes.c stencils/generator/gpu_planes.h \
	stencils/generator/gpu_slides.c stencils/generator/gpu_slides.h \
	stencils/generator/gpu_sweeps.c \
	stencils/generator/mesh.c stencils/generator/mesh.h \
	stencils/generator/mesh_column.c stencils/generator/mesh_column.h \
	stencils/generator/mesh_cpu.c \
	stencils/generator/mesh_gpu.c \
	stencils/generator/names.c stencils/generator/names.h \
	stencils/generator/scopes.c stencils/generator/scopes.h \
	stencils/generator/source.c \
	stencils/generator/terms.c stencils/generator/terms.h \
	stencils/generator/variants.c \
	stencils/generator/visits.c stencils/generator/visits.h \
	$(device_headers)

device_headers = \
	stencils/device/basic.h \
	stencils/device/chip.h \
	stencils/device/dialect.h \
	stencils/device/exponential.h \
	stencils/device/lanes.h \
	stencils/device/launch.h \
	stencils/device/maths.h \
	stencils/device/pair.h \
	stencils/device/reduce.h \
	stencils/device/staging.h \
	stencils/device/threads.h \
	stencils/device/trigonometric.h \
	stencils/device/warp.h \
	stencils/device/within.h
BUILT_SOURCES += $(device_headers:.h=.text.h)
CLEANFILES += $(device_headers:.h=.text.h)
