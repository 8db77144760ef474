## `make fuzz`: the parsers and the checker under libFuzzer, ASan and UBSan. It needs clang.
FUZZ_CC = clang
FUZZ_SECONDS = 240

fuzz_flags = -O1 -g -std=gnu11 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
fuzz_sources = tests/fuzz/fuzz_language.c \
	$(filter-out stencils/generator/%,$(filter support/%.c mesh/%.c stencils/%.c,$(libplanner_la_SOURCES)))
fuzz_objects = $(fuzz_sources:%.c=tests/fuzz/objects/%.o)

## The readers of the files that a restart continues.
fuzz_continue_sources = tests/fuzz/fuzz_continue.c runtime/io/hdf5/format.c runtime/io/series/csv.c \
	runtime/io/output/chunk_index.c runtime/io/output/record_file.c support/arena.c
fuzz_continue_objects = $(fuzz_continue_sources:%.c=tests/fuzz/objects/%.o)

## The parsers of attributes: numbers, units and dates.
fuzz_units_sources = tests/fuzz/fuzz_units.c $(filter support/%,$(fuzz_sources))
fuzz_units_objects = $(fuzz_units_sources:%.c=tests/fuzz/objects/%.o)

## The readers of mesh files.
fuzz_mesh_sources = tests/fuzz/fuzz_mesh.c support/arena.c $(filter mesh/%,$(fuzz_sources)) \
	$(filter runtime/io/mesh/%.c,$(libruntime_la_SOURCES))
fuzz_mesh_objects = $(fuzz_mesh_sources:%.c=tests/fuzz/objects/%.o)

## The choices of --output and --plot.
fuzz_options_sources = tests/fuzz/fuzz_options.c cli/messages.c cli/numbers.c cli/suboptions.c \
	runtime/io/output/choices.c stencils/statistics.c
fuzz_options_objects = $(fuzz_options_sources:%.c=tests/fuzz/objects/%.o)

all_fuzz_objects = $(sort $(fuzz_options_objects) $(fuzz_objects) $(fuzz_continue_objects) $(fuzz_units_objects) \
	$(fuzz_mesh_objects))
fuzzers = tests/fuzz/fuzz_language tests/fuzz/fuzz_continue tests/fuzz/fuzz_units tests/fuzz/fuzz_mesh \
	tests/fuzz/fuzz_options

$(all_fuzz_objects): tests/fuzz/objects/%.o: %.c
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(AM_CPPFLAGS) $(fuzz_flags) -MMD -MP -c -o $@ $<
-include $(all_fuzz_objects:.o=.d)

tests/fuzz/fuzz_language: $(fuzz_objects)
	$(AM_V_GEN)$(FUZZ_CC) $(fuzz_flags) -o $@ $(fuzz_objects) $(libplanner_la_LIBADD)

tests/fuzz/fuzz_continue: $(fuzz_continue_objects)
tests/fuzz/fuzz_mesh: $(fuzz_mesh_objects)
tests/fuzz/fuzz_options: $(fuzz_options_objects)
tests/fuzz/fuzz_continue tests/fuzz/fuzz_mesh tests/fuzz/fuzz_options: libruntime.la libplanner.la
	$(AM_V_GEN)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(FUZZ_CC) $(fuzz_flags) -o $@ \
		$(filter %.o,$^) $(filter %.la,$^) $(LDFLAGS) $(LIBS)

tests/fuzz/fuzz_units: $(fuzz_units_objects)
	$(AM_V_GEN)$(FUZZ_CC) $(fuzz_flags) -o $@ $(fuzz_units_objects) $(libplanner_la_LIBADD)

fuzz: $(BUILT_SOURCES) $(fuzzers)
	$(srcdir)/tests/fuzz/run.sh tests/fuzz -max_total_time=$(FUZZ_SECONDS)
	$(MKDIR_P) tests/fuzz/work/files && tests/fuzz/fuzz_continue -artifact_prefix=tests/fuzz/work/ \
		-max_total_time=$$(($(FUZZ_SECONDS) / 4)) tests/fuzz/work/files $(srcdir)/tests/data/run-[12]
	$(MKDIR_P) tests/fuzz/work/units
	printf '\0hours since 2001-03-01 06:00:00.5 -6:00' >tests/fuzz/work/units/seed
	tests/fuzz/fuzz_units -artifact_prefix=tests/fuzz/work/ -max_len=64 \
		-max_total_time=$$(($(FUZZ_SECONDS) / 8 + 1)) tests/fuzz/work/units
	$(MKDIR_P) tests/fuzz/work/meshes
	printf '\0\1\3\1\2\0\0\0\0\0\0\1\0\1\1\0\1\0\0\0\1\2\3\1\3\4\0\0\0\3\3' >tests/fuzz/work/meshes/esmf
	printf '\1\1\0\0\2\0\0\0\0\0\1\1\0\1\0\0\0\0\0\0\1\0\1\1' >tests/fuzz/work/meshes/scrip
	tests/fuzz/fuzz_mesh -artifact_prefix=tests/fuzz/work/ -max_len=256 -len_control=0 \
		-max_total_time=$$(($(FUZZ_SECONDS) / 4)) tests/fuzz/work/meshes
	$(MKDIR_P) tests/fuzz/work/options
	printf 'o.nc:a,q[1],s,max,every=1d,mean,min,i=1:-1,k=0,single' >tests/fuzz/work/options/seed
	tests/fuzz/fuzz_options -artifact_prefix=tests/fuzz/work/ -max_len=96 \
		-max_total_time=$$(($(FUZZ_SECONDS) / 8 + 1)) tests/fuzz/work/options

clean-fuzz:
	rm -rf tests/fuzz/objects $(fuzzers) tests/fuzz/work

EXTRA_DIST += tests/fuzz/fuzz_continue.c tests/fuzz/fuzz_language.c tests/fuzz/fuzz_units.c \
	tests/fuzz/fuzz_mesh.c tests/fuzz/fuzz_options.c tests/fuzz/run.sh

.PHONY: fuzz clean-fuzz
