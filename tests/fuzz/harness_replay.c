/* Stands in for libFuzzer. */
#include <errno.h>
#include <glob.h>

#include "proto/file.h"
#include "tests/fuzz/harness.h"
#include "tests/test.h"

enum { SAMPLE_MOST_BYTES = 64 * 1024, CUTS = 200 };

TEST(the_corpus_is_read_whole_and_cut_short)
{
    AUTO_FREE char *pattern = xasprintf(SOURCE_DIR "/tests/fuzz/corpus/%s/*", program_invocation_short_name);
    SCOPED(globfree) glob_t found = { 0 };
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        SCOPED(buffer_drop) struct buffer sample = { 0 };
        struct error err;
        ck_assert_msg(file_read(found.gl_pathv[i], SAMPLE_MOST_BYTES, &sample, &err) == 0, "%s", err.text);
        for (size_t cut = 1; cut <= CUTS; cut++) {
            size_t length = sample.length * cut / CUTS;
            AUTO_FREE uint8_t *exact = memcpy(xcalloc(length, 1), sample.bytes, length);
            LLVMFuzzerTestOneInput(exact, length);
        }
    }
}
