/* daemon/engine/loads.h: the arithmetic of planning. Work is dealt, longest first, to the least
 * loaded lane. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/settings.h"

struct load {
    double ms;
    unsigned lane;
};

/* A heap. Lanes are numbered as they are added, and of equal loads the lower number is dealt to. */
struct loads {
    unsigned count;
    struct load heap[MOST_LANES];
};

void loads_add_lane(struct loads *loads, double ms);
/* Returns the lane that got the work. */
unsigned loads_deal(struct loads *loads, double ms);
double loads_longest(const struct loads *loads);
/* The load that the lighter lanes would all reach, if this much work could be cut at will. */
double loads_level(const struct loads *loads, double ms);

/* The median of the selected tests' known times, or -1. */
double loads_median_ms(const struct suite *suite);
int loads_compare_longest_first(const void *left_double, const void *right_double);
