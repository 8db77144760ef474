## `make fuzz`: the parsers and the checker under libFuzzer, ASan and UBSan. It needs clang.
FUZZ_CC = clang
FUZZ_SECONDS = 240

fuzz_flags = -O1 -g -std=gnu11 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
fuzz_sources = tests/fuzz/fuzz_language.c \
	$(filter-out stencils/generator/%,$(filter support/%.c mesh/%.c stencils/%.c,$(libplanner_la_SOURCES)))
fuzz_objects = $(fuzz_sources:%.c=tests/fuzz/objects/%.o)

$(fuzz_objects) tests/fuzz/objects/tests/fuzz/fuzz_units.o: tests/fuzz/objects/%.o: %.c
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(AM_CPPFLAGS) $(fuzz_flags) -MMD -MP -c -o $@ $<
-include $(fuzz_objects:.o=.d)

tests/fuzz/fuzz_language: $(fuzz_objects)
	$(AM_V_GEN)$(FUZZ_CC) $(fuzz_flags) -o $@ $(fuzz_objects) $(libplanner_la_LIBADD)

fuzz_units_objects = tests/fuzz/objects/tests/fuzz/fuzz_units.o \
	$(filter tests/fuzz/objects/support/%,$(fuzz_objects))
tests/fuzz/fuzz_units: $(fuzz_units_objects)
	$(AM_V_GEN)$(FUZZ_CC) $(fuzz_flags) -o $@ $(fuzz_units_objects) $(libplanner_la_LIBADD)

fuzz: tests/fuzz/fuzz_language tests/fuzz/fuzz_units
	$(MKDIR_P) tests/fuzz/work/units
	printf '\0hours since 2001-03-01 06:00:00.5 -6:00' >tests/fuzz/work/units/seed
	cd tests/fuzz/work && ../fuzz_units -max_len=64 -max_total_time=$$(($(FUZZ_SECONDS) / 8 + 1)) units
	$(srcdir)/tests/fuzz/run.sh tests/fuzz -max_total_time=$(FUZZ_SECONDS)

clean-fuzz:
	rm -rf tests/fuzz/objects tests/fuzz/fuzz_language tests/fuzz/fuzz_units tests/fuzz/work

EXTRA_DIST += tests/fuzz/fuzz_language.c tests/fuzz/fuzz_units.c tests/fuzz/run.sh

.PHONY: fuzz clean-fuzz
