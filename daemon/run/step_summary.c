#include "daemon/run/step_summary.h"

#include "proto/text.h"

int step_summary_add(const struct result *result, struct error *err)
{
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    if (!text_equal(getenv("GITHUB_ACTIONS"), "true") || !path || !*path)
        return 0;
    return report_append_step_summary(result, path, err);
}
