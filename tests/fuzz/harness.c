#include "tests/fuzz/harness.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    fuzz((const char *)data, size, &arena);
    return 0;
}

const char *fuzz_file(const char *bytes, size_t length)
{
    static int fd = -1;
    static char path[sizeof "/proc/self/fd/2147483647"];
    if (fd < 0) {
        fd = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, (off_t)length) < 0 || pwrite(fd, bytes, length, 0) != (ssize_t)length)
        abort();
    return path;
}

void fuzz_suite(struct suite *suite)
{
    static const char *const methods[] = { "adds", "pays" };
    for (size_t i = 0; i < LENGTH(methods); i++) {
        struct test *test = suite_add(suite, methods[i]);
        suite_name_test(suite, test, "Shop.Cart", methods[i]);
        test->method = methods[i];
        test->traits = suite_intern_traits(suite, &(struct trait){ "Category", "\xc3\x85" }, i);
    }
}

void assert_clean(const char *text)
{
    if (text && text_valid_length(text, strlen(text)) != strlen(text))
        abort();
}
