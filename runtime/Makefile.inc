libruntime_la_SOURCES += \
	runtime/ahead.c \
	runtime/api.h \
	runtime/cache.c runtime/cache.h \
	runtime/checkpoint.c runtime/checkpoint.h \
	runtime/checkup.c runtime/checkup.h \
	runtime/compile.c runtime/compile.h \
	runtime/compile_cpu.c runtime/compile_cuda.c runtime/compile_opencl.c runtime/compiler.h \
	runtime/context.c runtime/context.h \
	runtime/devices.c runtime/devices.h \
	runtime/doctor.c \
	runtime/division.c runtime/division.h \
	runtime/engine.h \
	runtime/explain.c \
	runtime/files.h runtime/files_open.c runtime/files_read.c runtime/files_write.c \
	runtime/guest.c runtime/guest.h \
	runtime/files_replace.c runtime/files_replace.h \
	runtime/files_select.c runtime/files_select.h \
	runtime/files_stored.c runtime/files_stored.h \
	runtime/inputs.c runtime/inputs.h \
	runtime/output/archive.c runtime/output/archive.h \
	runtime/output/codec.c runtime/output/codec.h \
	runtime/output/coordinates.c runtime/output/coordinates.h \
	runtime/output/gather.c runtime/output/gather.h \
	runtime/output/header.c runtime/output/header.h \
	runtime/output/output.c runtime/output/output.h \
	runtime/output/store.c runtime/output/store.h \
	runtime/output/writer.c runtime/output/writer.h \
	runtime/opencl.c runtime/opencl.h \
	runtime/placement.c runtime/placement.h \
	runtime/process.c runtime/process.h \
	runtime/program.c \
	runtime/pulse.c runtime/pulse.h \
	runtime/reference.c runtime/reference.h \
	runtime/run.c runtime/run.h runtime/run_fields.c runtime/run_files.c \
	runtime/series.c runtime/series.h \
	runtime/series_file.c runtime/series_file.h runtime/series_netcdf.c \
	runtime/survey.c runtime/survey.h \
	runtime/switches.c runtime/switches.h \
	runtime/trace.c runtime/trace.h \
	runtime/weigh.c runtime/weigh.h \
	runtime/tasks/arrays.c runtime/tasks/arrays.h \
	runtime/tasks/balance.c runtime/tasks/balance.h \
	runtime/tasks/convert.c runtime/tasks/convert.h \
	runtime/tasks/cpu_call.c runtime/tasks/cpu_call.h \
	runtime/tasks/create.c runtime/tasks/create.h \
	runtime/tasks/elements.c runtime/tasks/elements.h \
	runtime/tasks/exchanges.c runtime/tasks/exchanges.h \
	runtime/tasks/gauge.c runtime/tasks/gauge.h \
	runtime/tasks/gpu.c runtime/tasks/gpu.h \
	runtime/tasks/gpu_cuda.c runtime/tasks/gpu_driver.h runtime/tasks/gpu_opencl.c \
	runtime/tasks/host.c runtime/tasks/host.h \
	runtime/tasks/host_stream.c runtime/tasks/host_stream.h \
	runtime/tasks/hybrid.c runtime/tasks/hybrid.h \
	runtime/tasks/gpu_direct.c runtime/tasks/gpu_direct.h \
	runtime/tasks/launch.c runtime/tasks/launch.h \
	runtime/tasks/modules.c runtime/tasks/modules.h \
	runtime/tasks/probing.c runtime/tasks/probing.h \
	runtime/tasks/ranges.c runtime/tasks/ranges.h \
	runtime/tasks/recorder.c runtime/tasks/recorder.h \
	runtime/tasks/rehearsal.c runtime/tasks/rehearsal.h \
	runtime/tasks/scalars.c runtime/tasks/scalars.h \
	runtime/tasks/scheduler.c runtime/tasks/scheduler.h \
	runtime/tasks/shipments.c runtime/tasks/shipments.h \
	runtime/tasks/slices.c runtime/tasks/slices.h \
	runtime/tasks/snapshots.c runtime/tasks/snapshots.h \
	runtime/tasks/stages.c runtime/tasks/stages.h \
	runtime/tasks/submit.c runtime/tasks/submit.h \
	runtime/tasks/subnormals.c runtime/tasks/subnormals.h \
	runtime/tasks/tuning.c runtime/tasks/tuning.h \
	runtime/tasks/task.c runtime/tasks/task.h \
	runtime/tasks/visits.c runtime/tasks/visits.h \
	runtime/tasks/workers.c runtime/tasks/workers.h \
	runtime/tasks/state.h
