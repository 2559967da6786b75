#include "daemon/run/score.h"

#include <sys/param.h>

void score_add(struct score *score, const struct result *result, enum exit_code code)
{
    const struct run_event *header = &result->header;
    score->runs++;
    score->worst = MAX(score->worst, code);
    if (code == EXIT_PASSED)
        return;
    buffer_printf(&score->red_names, "%s%s", score->red_runs++ > 0 ? ", " : "", header->suite ?: "tests");
    if (header->framework)
        buffer_printf(&score->red_names, " (%s)", header->framework);
}

void score_tell(const struct score *score, summary_line_fn *line, void *user)
{
    if (score->runs < 2)
        return;
    AUTO_FREE char *text = score->red_runs == 0 ? xasprintf("All %u runs passed", score->runs)
                                                : xasprintf("%u of %u runs did not pass: %s", score->red_runs,
                                                            score->runs, score->red_names.bytes);
    enum level level = score->red_runs == 0 ? LEVEL_GOOD : LEVEL_ERROR;
    line(user, level, "");
    line(user, level, text);
}

void score_drop(struct score *score)
{
    buffer_drop(&score->red_names);
}
