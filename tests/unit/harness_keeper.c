/* A keeper is this very program started again, so a test program must be able to be one. */
#include <unistd.h>

#include "daemon/process/process.h"
#include "proto/text.h"

__attribute__((constructor)) static void become_keeper(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "--keeper"))
        _exit(keeper_main(argc, argv));
}
