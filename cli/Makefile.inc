## The files of cli/.
sundog_SOURCES += \
	cli/canvas.c cli/canvas.h \
	cli/checkpoint.c cli/checkpoint.h \
	cli/doctor.c cli/doctor.h \
	cli/choices.c cli/choices.h \
	cli/file_names.c cli/file_names.h \
	cli/font.c cli/font.h \
	cli/help.c cli/help.h \
	cli/launcher.c cli/launcher.h \
	cli/main.c \
	cli/map.c cli/map.h \
	cli/messages.c cli/messages.h \
	cli/numbers.c cli/numbers.h \
	cli/options.c cli/options.h \
	cli/outputs.c cli/outputs.h \
	cli/plot.c cli/plot.h \
	cli/progress.c cli/progress.h \
	cli/raster.c cli/raster.h \
	cli/run.c cli/run.h \
	cli/scale.c cli/scale.h \
	cli/vocabulary.c cli/vocabulary.h
