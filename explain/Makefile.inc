libplanner_la_SOURCES += \
	explain/domains.c explain/domains.h \
	explain/dot.c \
	explain/dry_run.c explain/dry_run.h \
	explain/fold.c explain/fold.h \
	explain/ir.c explain/ir.h explain/ir_expr.c explain/ir_expr.h \
	explain/plan_json.c explain/plan_json.h \
	explain/rank_memory.c explain/rank_memory.h \
	explain/stages_json.c explain/stages_json.h \
	explain/summary.c explain/summary.h \
	explain/text.c explain/text.h \
	explain/time_model.c explain/time_model.h \
	explain/traffic.c explain/traffic.h
