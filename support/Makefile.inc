libplanner_la_SOURCES += \
	support/arena.c support/arena.h \
	support/error.c support/error.h \
	support/history.c support/history.h \
	support/text.c support/text.h \
	support/version.c
