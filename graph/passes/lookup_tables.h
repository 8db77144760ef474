/* A table that is read at computed indices is a family, whose members lie apart. Kernels look into
 * a packed copy of it instead, which is filled again when the table has changed. */
#ifndef SUNDOG_GRAPH_PASSES_LOOKUP_TABLES_H
#define SUNDOG_GRAPH_PASSES_LOOKUP_TABLES_H

#include "graph/graph.h"

/* Changes the program's sections to read packed copies, and adds the statements that fill them.
 * Those of a table that no step changes go to SECTION_PREPARE. */
void lookup_tables_pack(graph_t *graph, statement_list_t sections[SECTION_PREPARE + 1]);

#endif
