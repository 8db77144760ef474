libplanner_la_SOURCES += \
	support/arena.c support/arena.h \
	support/calendar.c support/calendar.h \
	support/cgroup.c support/cgroup.h \
	support/disk.c support/disk.h \
	support/error.c support/error.h \
	support/history.c support/history.h \
	support/lease.c support/lease.h \
	support/lock_file.c support/lock_file.h \
	support/memory.c support/memory.h \
	support/numerals.c support/numerals.h \
	support/settings_file.c support/settings_file.h \
	support/slice.c support/slice.h \
	support/text.c support/text.h \
	support/time_units.c \
	support/units.c support/units.h \
	support/version.c
