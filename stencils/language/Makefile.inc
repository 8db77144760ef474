## The front end of the stencil language.
libplanner_la_SOURCES += \
	stencils/language/ast.h \
	stencils/language/checker.c stencils/language/checker.h \
	stencils/language/declare.c stencils/language/declare.h \
	stencils/language/declare_mesh.c \
	stencils/language/describe.c \
	stencils/language/extra_dims.c stencils/language/extra_dims.h \
	stencils/language/faces.h \
	stencils/language/finish.c \
	stencils/language/hand_written.c \
	stencils/language/json/printer.c stencils/language/json/printer.h \
	stencils/language/json/read.c \
	stencils/language/json/shapes.c stencils/language/json/shapes.h \
	stencils/language/json/write.c \
	stencils/language/json.h \
	stencils/language/lexer.c stencils/language/lexer.h \
	stencils/language/load.c stencils/language/load.h \
	stencils/language/lower.h \
	stencils/language/lowered.c stencils/language/lowered.h \
	stencils/language/names.c stencils/language/names.h \
	stencils/language/neighbours.c stencils/language/neighbours.h \
	stencils/language/parse/expression.c \
	stencils/language/parse/parts.c stencils/language/parse/parts.h \
	stencils/language/parse/statement.c \
	stencils/language/parse/declaration.c \
	stencils/language/parser.h \
	stencils/language/points_between.c \
	stencils/language/points_declare.c \
	stencils/language/points_place.c \
	stencils/language/points_rows.c stencils/language/points_rows.h \
	stencils/language/points_table.c \
	stencils/language/resolve/calls.c \
	stencils/language/resolve/resolver.h \
	stencils/language/resolve/tree.c \
	stencils/language/resolve/advice.c stencils/language/resolve/advice.h \
	stencils/language/signature.c \
	stencils/language/source.c \
	stencils/language/checks/boundary_formulas.c \
	stencils/language/checks/edges.c \
	stencils/language/checks/footprint.c stencils/language/checks/footprint.h \
	stencils/language/checks/saved_inputs.c \
	stencils/language/checks/sweeps.c \
	stencils/language/checks/temps.c \
	stencils/language/checks/written.c stencils/language/checks/written.h \
	stencils/language/lower/arguments.c \
	stencils/language/lower/assignment.c \
	stencils/language/lower/bound.c \
	stencils/language/lower/call.c \
	stencils/language/lower/choice.c \
	stencils/language/lower/distance.c \
	stencils/language/lower/ending.c \
	stencils/language/lower/expression.c \
	stencils/language/lower/faces.c \
	stencils/language/lower/fields.c \
	stencils/language/lower/indexed.c \
	stencils/language/lower/lookups.c \
	stencils/language/lower/points.c \
	stencils/language/lower/random.c \
	stencils/language/lower/reduction.c \
	stencils/language/lower/region.c \
	stencils/language/lower/rules.c \
	stencils/language/lower/subscript.c \
	stencils/language/lower/statement.c
