#include "daemon/host/port.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BACKLOG = 8 };

int port_open(unsigned *ret_number, struct error *err)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Accepted sockets inherit the option. */
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
        bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, BACKLOG) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        error_write(err, errno, "listen on 127.0.0.1");
        descriptor_drop(&fd);
        return -1;
    }
    *ret_number = ntohs(address.sin_port);
    return fd;
}

/* Returns 1 or 0. A socket that is already closed has no owner, and the kernel calls that root. */
static int peer_is_ours(int fd, const struct sockaddr_in *peer, struct error *err)
{
    struct sockaddr_in local = { 0 };
    if (getsockname(fd, (struct sockaddr *)&local, &(socklen_t){ sizeof local }) < 0)
        return error_set(err, errno, "read the address of a connection");
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        { .nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
        { .sdiag_family = AF_INET,
          .sdiag_protocol = IPPROTO_TCP,
          .id = { .idiag_sport = peer->sin_port,
                  .idiag_dport = local.sin_port,
                  .idiag_src = { peer->sin_addr.s_addr },
                  .idiag_dst = { local.sin_addr.s_addr },
                  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = { 0 };
    AUTO_CLOSE int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0 || send(kernel, &question, sizeof question, 0) < 0 ||
        recv(kernel, &answer, sizeof answer, 0) < 0)
        return error_set(err, errno, "ask the kernel who owns a connection (sock_diag)");
    return answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.body.idiag_inode != 0 &&
           answer.body.idiag_uid == geteuid();
}

int port_accept(int listener, int *ret, struct error *err)
{
    for (;;) {
        struct sockaddr_in peer = { 0 };
        *ret = accept4(listener, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer },
                       SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (*ret < 0)
            return errno == EAGAIN || errno == ECONNABORTED ? 0
                                                            : error_set(err, errno, "accept a connection");
        int ours = peer_is_ours(*ret, &peer, err);
        if (ours == 1)
            return 0;
        close(*ret);
        if (ours < 0)
            return -1;
    }
}
