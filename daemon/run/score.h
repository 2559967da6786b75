/* daemon/run/score.h: how a command's runs have gone, so that the last line of a red command is never a green
 * suite's. */
#pragma once
#include "daemon/report/report.h"

struct score {
    unsigned runs, red_runs;
    struct buffer red_names;
    enum exit_code worst;
};

void score_add(struct score *score, const struct result *result, enum exit_code code);
/* Says nothing of a single run. */
void score_tell(const struct score *score, summary_line_fn *line, void *user);
void score_drop(struct score *score);
