## The benchmark; see docs/performance.md. It links the library's parts, as it also calls kernels
## without the runtime.
EXTRA_PROGRAMS += bench/bench bench/job
bench_bench_SOURCES = \
	bench/bench.c bench/bench.h \
	bench/gpu.h \
	bench/rows/longwave.c bench/rows/longwave.h \
	bench/rows/coast.c bench/rows/coast.h \
	bench/rows/hybrid.c bench/rows/hybrid.h \
	bench/loops.h \
	bench/machine.c bench/machine.h \
	bench/main.c \
	bench/rows/nabla2.c bench/rows/nabla2.h bench/rows/nabla2_cpu.h bench/rows/nabla2_loops.h \
	bench/rows/nabla2_plain.c bench/rows/nabla2_plain.h \
	bench/opencl.c bench/opencl.h \
	bench/rows/output.c bench/rows/output.h \
	bench/peers.c bench/peers.h \
	bench/rows/ranks.c bench/rows/ranks.h \
	bench/rows/steps.c bench/rows/steps.h \
	bench/rows/scale.c bench/rows/scale.h \
	bench/rows/start.c bench/rows/start.h \
	bench/table.c bench/table.h \
	bench/team.c bench/team.h \
	bench/traffic.c bench/traffic.h \
	bench/trial.c bench/trial.h \
	bench/rows/wrapped.c bench/rows/wrapped.h \
	bench/wide/cases.c bench/wide/cases.h \
	bench/wide/plain_loops.c bench/wide/plain_loops.h \
	bench/wide/sampler.c bench/wide/sampler.h \
	bench/wide/wide.c bench/wide/wide.h
bench_bench_CFLAGS = $(AM_CFLAGS) -fopenmp
bench_bench_LDADD = libruntime.la libplanner.la
if HAVE_CUDA
bench_bench_SOURCES += bench/gpu.cu bench/rows/nabla2_gpu.cu bench/plain/programs_gpu.cu
endif
## Plain loops may fuse multiplications with additions.
bench/plain/programs_gpu.$(OBJEXT): AM_NVCCFLAGS = --extended-lambda -Wno-deprecated-gpu-targets \
	-Xcompiler -fPIE,-Wall,-Wextra $(WERROR_NVCCFLAGS)
bench_job_SOURCES = bench/job.c bench/bench.c bench/table.c bench/trial.c \
	bench/delay.c bench/delay.h bench/plain_mpi.c bench/plain_mpi.h
bench_job_LDADD = libruntime.la libplanner.la
bench_texts = bench/loops.text.h bench/rows/nabla2_cpu.text.h bench/rows/nabla2_loops.text.h
BUILT_SOURCES += $(bench_texts)
CLEANFILES += $(bench_texts) bench/bench$(EXEEXT) bench/job$(EXEEXT)

EXTRA_DIST += bench/chart.py bench/peers $(wildcard $(srcdir)/bench/plain/*.[ch]) \
	bench/programs

## The rows to run (default: all), and the device: cpu, opencl, or by default cuda if it is there.
ROWS =
DEVICE = $$(./sundog run $(srcdir)/examples/heat.stencil --device cuda >/dev/null 2>&1 && \
	echo cuda || echo cpu)

bench: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) -s sundog$(EXEEXT) bench/bench$(EXEEXT) bench/job$(EXEEXT) >&2
	@device=$(DEVICE) && build=$$PWD && cd $(srcdir) && \
		MPIRUN='$(MPIRUN)' "$$build/bench/bench" --device "$$device" --peers "$$build/$(peers)" $(ROWS)

## The peers go into a virtual environment, beside the programs that use GridTools.
peers = bench/installed
PYTHON = python3
PEER_CXX = g++ -Ofast -march=native $(if $(filter x86_64,$(host_cpu)),-mprefer-vector-width=512)
PEER_NVCC = $(NVCC) -O3 -arch=native
JAX_EXTRA = cuda13
gridtools_version = 2.4.0
gridtools_sources = $(srcdir)/bench/peers/gridtools.cpp $(wildcard $(srcdir)/bench/peers/*.hpp)
gridtools_flags = -std=c++17 -DNDEBUG -DGRIDTOOLS_VERSION='"$(gridtools_version)"' \
	-isystem $(peers)/gridtools/gridtools_cpp/data/include

$(peers)/bin/pip:
	$(PYTHON) -m venv $(peers)

## The package is C++ headers alone, so the version of Python does not matter.
$(peers)/gridtools: | $(peers)/bin/pip
	$(peers)/bin/pip install --quiet --ignore-requires-python --no-deps --target $@ \
		gridtools-cpp==$(gridtools_version)

$(peers)/gridtools_cpu: $(gridtools_sources) | $(peers)/gridtools
	$(PEER_CXX) -fopenmp $(gridtools_flags) -o $@ $<

$(peers)/gridtools_cuda: $(gridtools_sources) | $(peers)/gridtools
	$(PEER_NVCC) -x cu --expt-relaxed-constexpr -Xcompiler -fopenmp $(gridtools_flags) -o $@ $<

bench-peers-cpu: $(peers)/gridtools_cpu
	$(peers)/bin/pip install --quiet devito==4.8.23

bench-peers-cuda: $(peers)/gridtools_cuda
	$(peers)/bin/pip install --quiet 'jax[$(JAX_EXTRA)]==0.10.2'

bench-peers: all
	@$(MAKE) $(AM_MAKEFLAGS) bench-peers-$(DEVICE)

distclean-local:
	rm -rf $(peers)

.PHONY: bench bench-peers bench-peers-cpu bench-peers-cuda
