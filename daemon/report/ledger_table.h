/* daemon/report/ledger_table.h: a table of other people's text, for a terminal or in Markdown. */
#pragma once
#include <stdio.h>

#include "proto/mem.h"

struct table_column {
    const char *title;
    bool numeric;
    bool optional; /* left out when all its cells are empty */
};

/* Set the first two and zero the rest. */
struct table {
    const struct table_column *columns;
    size_t column_count;
    string_vec cells;
    struct arena arena;
};

/* The next cell, row by row. */
void table_add(struct table *table, const char *format, ...) PRINTF(2, 3);
void table_write_text(const struct table *table, FILE *out);
void table_write_markdown(const struct table *table, FILE *out);
void table_drop(struct table *table);
