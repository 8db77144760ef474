include stencils/language/Makefile.inc
include stencils/generator/Makefile.inc

libplanner_la_SOURCES += \
	stencils/access.c stencils/access.h \
	stencils/accumulator.c stencils/accumulator.h \
	stencils/components.c stencils/components.h \
	stencils/connectivity.c stencils/connectivity.h \
	stencils/dag.c stencils/dag.h \
	stencils/domain.c stencils/domain.h \
	stencils/expr.c stencils/expr.h \
	stencils/field.c stencils/field.h \
	stencils/forecast.c stencils/forecast.h \
	stencils/gather.c stencils/gather.h \
	stencils/interpreter.c stencils/interpreter.h \
	stencils/kernel.c stencils/kernel.h \
	stencils/operation.c stencils/operation.h \
	stencils/points.c stencils/points.h \
	stencils/precision.c \
	stencils/program.c stencils/program.h \
	stencils/region.c stencils/region.h \
	stencils/requirement.c stencils/requirement.h \
	stencils/state.c stencils/state.h \
	stencils/statistics.c stencils/statistics.h \
	stencils/value_digests.c stencils/value_digests.h \
	stencils/target.h \
	stencils/debug/nan_check.c stencils/debug/nan_check.h \
	stencils/debug/stage_patch.c stencils/debug/stage_patch.h \
	stencils/debug/stage_trial.c stencils/debug/stage_trial.h \
	stencils/debug/stage_check.c stencils/debug/stage_check.h \
	$(device_headers)

device_headers = \
	stencils/device/basic.h \
	stencils/device/division.h \
	stencils/device/shared_memory.h \
	stencils/device/dialect.h \
	stencils/device/exponential.h \
	stencils/device/lanes.h \
	stencils/device/launch.h \
	stencils/device/maths.h \
	stencils/device/nonfinite.h \
	stencils/device/pair.h \
	stencils/device/reduce.h \
	stencils/device/special.h \
	stencils/device/staging.h \
	stencils/device/threads.h \
	stencils/device/trigonometric.h \
	stencils/device/warp.h \
	stencils/device/within.h
BUILT_SOURCES += $(device_headers:.h=.text.h)
CLEANFILES += $(device_headers:.h=.text.h)
