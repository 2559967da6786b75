/* daemon/host/batch.h: how one host is asked for some tests, and whose each thing that it reports is. */
#pragma once
#include "daemon/host/message.h"
#include "daemon/host/program.h"

enum batch_mark {
    MARK_ASKED = 1,
    MARK_WIDENED = 2, /* not asked for, but it runs because its method is named */
    MARK_HEARD = 4,   /* something has been booked on it */
    MARK_TAKEN = 8,   /* the first of which came under another uid */
};

struct batch {
    struct program *program;
    uint8_t *marks; /* for each test of the suite */

    bool second_try; /* asking the usual way has given no result */
    bool futile;     /* and there is no other way */

    /* The question: the host's arguments, and the uids of its request. With no uids, it runs what the
     * arguments say. */
    string_vec arguments, uids;
    int file; /* that an argument names, or -1 */

    id_vec next_rows;      /* tests that have started again after a result */
    struct map other_uids; /* to the test that each is booked on */
    struct arena arena;
};

int batch_open(struct program *program, struct id_list tests, enum purpose purpose, struct batch **ret,
               struct error *err);
/* Passes the node on as test_started, test_finished, stray_error, or nothing. */
void batch_report(struct batch *batch, const struct node *node, const struct host_callbacks *callbacks,
                  void *user);
void batch_drop(struct batch **batch);

/* The rest is for a framework's `select`. */

enum asking { ASK_NOTHING, ASK_METHOD, ASK_ROWS };

enum asking batch_asking(const struct batch *batch, const struct method *method);
/* Whether the batch is of whole methods, whose names hold none of the characters in `syntax`. */
bool batch_can_be_named(const struct batch *batch, const char *syntax);
/* Notes that the method is asked for by name. */
void batch_name_method(struct batch *batch, const struct method *method);
void batch_ask_by_uid(struct batch *batch);
/* Makes a file that lasts as long as the batch and needs no disk. Returns its path, or null. */
const char *batch_make_file(struct batch *batch, const struct buffer *text, struct error *err);
/* Adds the arguments in `text`, which may be too long for a command line. */
int batch_add_response_file(struct batch *batch, const struct buffer *text, struct error *err);
