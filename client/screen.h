/* client/screen.h: where lines of text go. Other people's text reaches it only through text_put_safe. */
#pragma once
#include <stdio.h>

#include "proto/mem.h"
#include "proto/words.h"

/* From the second column, because tmux copies a screen that is cleared from its corner into the history. */
#define ERASE_BELOW "\r\033[K\033[C\033[J\r"

enum ink { INK_PLAIN, INK_DIM, INK_BOLD, INK_GREEN, INK_YELLOW, INK_RED, INK_CYAN };

struct screen {
    FILE *out;
    bool colour;
    bool covered; /* the live view is below the cursor */
};

/* Standard output is a terminal, and not a dumb one. */
bool screen_is_terminal(void);
enum ink ink_of_level(enum level level);
/* Comes before every line: takes the live view away. */
void screen_make_way(struct screen *screen);
/* Part of a line. */
void screen_put(const struct screen *screen, enum ink ink, const char *text);

enum block_end { BLOCK_START, BLOCK_END };

/* Indented lines: at most `most` from one end of the text, saying how many are left out. Null
 * prints nothing. */
void screen_block(const struct screen *screen, enum ink ink, const char *indent, const char *text,
                  size_t most, enum block_end keep);

/* "bobcatctl: TEXT" on standard error. */
void complain(const char *text);
