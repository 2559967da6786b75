#include <fcntl.h>
#include <unistd.h>

#include "client/arguments.h"
#include "client/conversation.h"
#include "client/help.h"
#include "client/screen.h"
#include "proto/config.h"

/* A socket must not take the place of a standard descriptor that the caller closed. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            exit(EXIT_UNKNOWN);
}

static int describe_self(const struct invocation *invocation)
{
    if (invocation->help)
        help_print(stdout, invocation->command);
    else if (invocation->version)
        puts("bobcatctl " BOBCAT_VERSION);
    else
        completion_print(stdout, invocation->shell);
    return fflush(stdout) == 0 ? EXIT_PASSED : EXIT_UNKNOWN;
}

/* The runner reads the settings for itself; this is so that a mistake in them starts nothing. */
static int prepare_request(struct invocation *invocation, struct error *err)
{
    SCOPED(config_drop) struct config *config = NULL;
    if (request_describe_caller(&invocation->request, err) < 0)
        return -1;
    return TAKES_SETTINGS & 1U << invocation->command ? config_load(&invocation->request, &config, err) : 0;
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    if (argc < 2) {
        help_print(stderr, N_CLIENT_COMMANDS);
        return EXIT_USAGE;
    }
    SCOPED(invocation_drop) struct invocation invocation = { 0 };
    struct error err;
    if (arguments_parse(argv + 1, &invocation, &err) < 0) {
        bool known = invocation.command < N_CLIENT_COMMANDS;
        complain(err.text);
        fprintf(stderr, "See 'bobcatctl %s%s--help'.\n", known ? command_name(invocation.command) : "",
                known ? " " : "");
        return EXIT_USAGE;
    }
    if (invocation.help || invocation.command >= N_COMMANDS)
        return describe_self(&invocation);
    if (prepare_request(&invocation, &err) < 0) {
        complain(err.text);
        return EXIT_USAGE;
    }
    return conversation_hold(&invocation);
}
