#include "daemon/report/ledger_table.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/report/markdown.h"
#include "proto/text.h"

/* One long name does not push every other row's columns off the screen. */
enum { MOST_WIDTH = 60 };

void table_add(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    VEC_PUSH(&table->cells, arena_strdup(&table->arena, text));
}

/* Zero for a column that is left out. The caller frees them. */
static int *column_widths(const struct table *table)
{
    int *widths = xcalloc(table->column_count, sizeof *widths);
    for (size_t column = 0; column < table->column_count; column++) {
        for (size_t at = column; at < table->cells.count; at += table->column_count)
            widths[column] = MAX(widths[column], MIN(text_characters(table->cells.items[at]), MOST_WIDTH));
        if (widths[column] > 0 || !table->columns[column].optional)
            widths[column] = MAX(widths[column], text_characters(table->columns[column].title));
    }
    return widths;
}

/* Row 0 holds the titles. */
static const char *cell_at(const struct table *table, size_t row, size_t column)
{
    return row == 0 ? table->columns[column].title
                    : table->cells.items[(row - 1) * table->column_count + column];
}

void table_write_text(const struct table *table, FILE *out)
{
    AUTO_FREE int *widths = column_widths(table);
    for (size_t row = 0; row * table->column_count <= table->cells.count; row++) {
        int owed_spaces = 0;
        for (size_t column = 0; column < table->column_count; column++) {
            const char *cell = cell_at(table, row, column);
            if (widths[column] == 0)
                continue;
            int padding = MAX(widths[column] - text_characters(cell), 0);
            bool numeric = table->columns[column].numeric;
            owed_spaces += 2 + (numeric ? padding : 0);
            if (*cell) {
                fprintf(out, "%*s", owed_spaces, "");
                text_put_safe(out, cell, TEXT_ONE_LINE, "");
                owed_spaces = 0;
            }
            owed_spaces += numeric ? 0 : padding;
        }
        fputc('\n', out);
    }
}

static void write_markdown_row(const struct table *table, const int *widths, size_t row, FILE *out)
{
    for (size_t column = 0; column < table->column_count; column++) {
        if (widths[column] == 0)
            continue;
        SCOPED(buffer_drop) struct buffer cell = { 0 };
        markdown_add_text(&cell, cell_at(table, row, column));
        fprintf(out, "| %s ", buffer_text(&cell));
    }
    fputs("|\n", out);
}

void table_write_markdown(const struct table *table, FILE *out)
{
    AUTO_FREE int *widths = column_widths(table);
    write_markdown_row(table, widths, 0, out);
    for (size_t column = 0; column < table->column_count; column++)
        if (widths[column] > 0)
            fputs(table->columns[column].numeric ? "| --: " : "| :-- ", out);
    fputs("|\n", out);
    for (size_t row = 1; row * table->column_count <= table->cells.count; row++)
        write_markdown_row(table, widths, row, out);
}

void table_drop(struct table *table)
{
    free(table->cells.items);
    arena_drop(&table->arena);
}
