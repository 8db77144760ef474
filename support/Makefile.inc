libplanner_la_SOURCES += \
	support/arena.c support/arena.h \
	support/calendar.c support/calendar.h \
	support/cgroup.c support/cgroup.h \
	support/error.c support/error.h \
	support/history.c support/history.h \
	support/memory.c support/memory.h \
	support/text.c support/text.h \
	support/time_units.c \
	support/version.c
