include runtime/io/Makefile.inc

## These call neither StarPU nor MPI.
libplanner_la_SOURCES += \
	runtime/jit/aot.c runtime/jit/aot.h \
	runtime/jit/cpu_module.c runtime/jit/cpu_module.h \
	runtime/jit/sources.c runtime/jit/sources.h \
	runtime/tasks/mesh_columns.c runtime/tasks/mesh_columns.h \
	runtime/tasks/messages.c runtime/tasks/messages.h \
	runtime/tasks/balance_policy.c runtime/tasks/balance_policy.h

libruntime_la_SOURCES += \
	runtime/calls/footprint.c runtime/calls/footprint.h \
	runtime/calls/frame.c runtime/calls/frame.h \
	runtime/calls/routine.c runtime/calls/routine.h \
	runtime/calls/views.c runtime/calls/views.h \
	runtime/calls/execute.c runtime/calls/execute.h \
	runtime/engine.h \
	runtime/isolation.c runtime/isolation.h \
	runtime/stage_calls.c runtime/stage_calls.h \
	runtime/reference.c runtime/reference.h \
	runtime/api/aot.c \
	runtime/api/api.h \
	runtime/api/call.c \
	runtime/api/call_gpu.c runtime/api/call_gpu.h \
	runtime/api/context.c \
	runtime/api/doctor.c \
	runtime/api/doctor_advice.c runtime/api/doctor_advice.h \
	runtime/api/mesh.c \
	runtime/api/mesh_parts.c runtime/api/mesh_parts.h \
	runtime/api/point_map.c runtime/api/point_map.h \
	runtime/api/profile.c \
	runtime/api/program.c \
	runtime/api/program_outputs.c \
	runtime/api/program_settings.c \
	runtime/api/run.c runtime/api/run.h \
	runtime/api/run_checkpoint.c \
	runtime/api/run_coordinates.c \
	runtime/api/run_fields.c \
	runtime/api/run_files.c \
	runtime/api/run_inputs.c \
	runtime/api/run_steps.c \
	runtime/api/run_time.c \
	runtime/api/state_check.c runtime/api/state_check.h \
	runtime/api/state_gains.c runtime/api/state_gains.h \
	runtime/api/weigh.c runtime/api/weigh.h \
	runtime/gpu/cuda.c \
	runtime/gpu/cuda_aware_mpi.c runtime/gpu/cuda_aware_mpi.h \
	runtime/gpu/driver.h \
	runtime/gpu/gpu.c runtime/gpu/gpu.h \
	runtime/gpu/host_stream.c runtime/gpu/host_stream.h \
	runtime/gpu/launch_queue.c runtime/gpu/launch_queue.h \
	runtime/gpu/stage_memory.c runtime/gpu/stage_memory.h \
	runtime/gpu/timestamps.c runtime/gpu/timestamps.h \
	runtime/gpu/opencl.c \
	runtime/jit/compile.c runtime/jit/compile.h \
	runtime/jit/compile_aot.c \
	runtime/jit/compile_cpu.c \
	runtime/jit/compile_cuda.c \
	runtime/jit/compile_opencl.c \
	runtime/jit/compiler.h \
	runtime/jit/instruction_set.c runtime/jit/instruction_set.h \
	runtime/machine/cache.c runtime/machine/cache.h \
	runtime/machine/context.c runtime/machine/context.h \
	runtime/machine/devices.c runtime/machine/devices.h \
	runtime/machine/discover.c runtime/machine/discover.h \
	runtime/machine/environment.c runtime/machine/environment.h \
	runtime/machine/folders.c runtime/machine/folders.h \
	runtime/machine/heartbeat.c runtime/machine/heartbeat.h \
	runtime/machine/host_state.c runtime/machine/host_state.h \
	runtime/machine/opencl.c runtime/machine/opencl.h \
	runtime/machine/placement.c runtime/machine/placement.h \
	runtime/machine/room.c runtime/machine/room.h \
	runtime/machine/process.c runtime/machine/process.h \
	runtime/starpu/bus_model.c runtime/starpu/bus_model.h \
	runtime/starpu/microbench.c runtime/starpu/microbench.h \
	runtime/starpu/scheduler.c runtime/starpu/scheduler.h \
	runtime/starpu/settings.c runtime/starpu/settings.h \
	runtime/starpu/stealing.c runtime/starpu/stealing.h \
	runtime/starpu/team.c runtime/starpu/team.h \
	runtime/starpu/workers.c runtime/starpu/workers.h \
	runtime/tasks/arrays.c runtime/tasks/arrays.h \
	runtime/tasks/balance.c runtime/tasks/balance.h \
	runtime/tasks/batch.c runtime/tasks/batch.h \
	runtime/tasks/engine/deliveries.c runtime/tasks/engine/deliveries.h \
	runtime/tasks/engine/nonfinite.c runtime/tasks/engine/nonfinite.h \
	runtime/tasks/constant_halos.c runtime/tasks/constant_halos.h \
	runtime/tasks/reductions.c runtime/tasks/reductions.h \
	runtime/tasks/lines.c runtime/tasks/lines.h \
	runtime/tasks/shares.c runtime/tasks/shares.h \
	runtime/tasks/drain.c runtime/tasks/drain.h \
	runtime/tasks/exchanges.c runtime/tasks/exchanges.h \
	runtime/tasks/launch.c runtime/tasks/launch.h \
	runtime/tasks/mesh.c runtime/tasks/mesh.h \
	runtime/tasks/modules.c runtime/tasks/modules.h \
	runtime/tasks/packing.c runtime/tasks/packing.h \
	runtime/tasks/recorder.c runtime/tasks/recorder.h \
	runtime/tasks/scalars.c runtime/tasks/scalars.h \
	runtime/tasks/engine/snapshots.c runtime/tasks/engine/snapshots.h \
	runtime/tasks/state.h \
	runtime/tasks/trace.c runtime/tasks/trace.h \
	runtime/tasks/engine/calibrate.c runtime/tasks/engine/calibrate.h \
	runtime/tasks/engine/create.c runtime/tasks/engine/create.h \
	runtime/tasks/engine/host_model.c runtime/tasks/engine/host_model.h \
	runtime/tasks/engine/gpu_memory.c runtime/tasks/engine/gpu_memory.h \
	runtime/tasks/engine/host_convert.c runtime/tasks/engine/host_convert.h \
	runtime/tasks/engine/hybrid.c runtime/tasks/engine/hybrid.h \
	runtime/tasks/engine/hybrid_split.c runtime/tasks/engine/hybrid_split.h \
	runtime/tasks/engine/submit.c runtime/tasks/engine/submit.h \
	runtime/tasks/engine/task_engine.c runtime/tasks/engine/task_engine.h \
	runtime/tasks/stages/autotune.c runtime/tasks/stages/autotune.h \
	runtime/tasks/stages/cpu_call.c runtime/tasks/stages/cpu_call.h \
	runtime/tasks/stages/points.c runtime/tasks/stages/points.h \
	runtime/tasks/stages/row_ranges.c runtime/tasks/stages/row_ranges.h \
	runtime/tasks/stages/stages.c runtime/tasks/stages/stages.h \
	runtime/tasks/tuning/account.c runtime/tasks/tuning/account.h \
	runtime/tasks/tuning/plan_record.c runtime/tasks/tuning/plan_record.h \
	runtime/tasks/tuning/policy.c runtime/tasks/tuning/policy.h \
	runtime/tasks/tuning/replan.c runtime/tasks/tuning/replan.h \
	runtime/tasks/tuning/rounds.c runtime/tasks/tuning/rounds.h \
	runtime/tasks/tuning/stopwatch.c runtime/tasks/tuning/stopwatch.h \
	runtime/tasks/tuning/tuner.c runtime/tasks/tuning/tuner.h \
	runtime/tasks/stages/subnormals.c runtime/tasks/stages/subnormals.h
