/* daemon/host/methods.h: a suite's tests, gathered by test method.
 * A framework can be asked for a method by name, which also finds rows whose data, and so whose uid, has
 * changed since discovery. Names ignore case, as xUnit's filters do, and overloads are one method. */
#pragma once
#include "daemon/suite/suite.h"

struct method {
    uint32_t first, count; /* its rows' places in `order` */
    bool cut;              /* a filter leaves out some row that its name would run */
    bool moves;            /* a row has come back under another uid */
    bool mixed_up;         /* a row's result has been booked on another row */
};

/* Empty when zeroed. */
struct methods {
    VEC(struct method) all; /* those of one class are adjacent */
    uint32_t *order;        /* test ids; each method's rows are sorted by display name */
};

void methods_build(struct methods *methods, const struct suite *suite);
/* Null if there is none. */
struct method *methods_find(const struct methods *methods, const struct suite *suite, const char *class_name,
                            const char *name);
void methods_drop(struct methods *methods);
