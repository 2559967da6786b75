/* daemon/process/keeper.h: what passes between a keeper and the process that started it.
 * The keeper ends its tree when the other end of its line is shut or closed. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The orders are a file, so that no environment value is on a command line: a struct keeper_orders, and then
 * the folder, the arguments and the environment, each string with its NUL. */
enum { KEEPER_LINE_FD = 3, KEEPER_ORDERS_FD, KEEPER_FD_COUNT };

struct keeper_orders {
    size_t argument_count, variable_count;
    bool keep_leftovers;
};

enum keeper_news { KEEPER_STARTED, KEEPER_CANNOT_ENTER, KEEPER_CANNOT_START, KEEPER_ENDED };

/* One packet on the line. */
struct keeper_report {
    enum keeper_news news;
    pid_t pid;
    int errnum;
    int wait_status;
    bool killed, out_of_memory;
    int64_t peak_bytes;
    unsigned leftovers;
    char leftover_names[128];
};
