sundog_SOURCES += \
	cli/checkpoint.c cli/checkpoint.h \
	cli/doctor.c cli/doctor.h \
	cli/help.c cli/help.h \
	cli/launcher.c cli/launcher.h \
	cli/main.c \
	cli/messages.c cli/messages.h \
	cli/numbers.c cli/numbers.h \
	cli/option_table.c cli/option_table.h \
	cli/options.c cli/options.h \
	cli/outputs.c cli/outputs.h \
	cli/progress.c cli/progress.h \
	cli/run.c cli/run.h \
	cli/signals.c cli/signals.h \
	cli/suboptions.c cli/suboptions.h \
	cli/plot/canvas.c cli/plot/canvas.h \
	cli/plot/coordinates.c \
	cli/plot/font.c cli/plot/font.h \
	cli/plot/map.c \
	cli/plot/plot.c cli/plot/plot.h \
	cli/plot/raster.c cli/plot/raster.h \
	cli/plot/scale.c cli/plot/scale.h
