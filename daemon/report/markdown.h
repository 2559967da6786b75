/* daemon/report/markdown.h: other people's text in Markdown. */
#pragma once
#include "proto/mem.h"

/* Appends `text` as one line that is only text, in a paragraph, a table's cell or an HTML element. */
void markdown_add_text(struct buffer *block, const char *text);
