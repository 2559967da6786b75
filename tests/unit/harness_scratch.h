/* tests/unit/harness_scratch.h: a fresh current folder for each test. Write USE_SCRATCH once in the file. */
#pragma once

void use_scratch(void);
/* Absolute. */
const char *scratch_folder(void);

#define USE_SCRATCH                                                                                          \
    __attribute__((constructor)) static void scratch_fixture(void)                                           \
    {                                                                                                        \
        use_scratch();                                                                                       \
    }
