#include "proto/places.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/file.h"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* After su, or in a container, a variable often still names another user's folder. */
static bool is_own_folder(const char *path)
{
    struct stat status;
    return path && path[0] == '/' && stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid();
}

char *places_socket(void)
{
    const char *chosen = variable("BOBCAT_SOCKET"), *runtime = variable("XDG_RUNTIME_DIR");
    if (chosen)
        return path_join(NULL, chosen);
    return is_own_folder(runtime) ? path_join(runtime, "bobcat/socket")
                                  : xasprintf("/tmp/bobcat-%u/socket", geteuid());
}

char *places_state(void)
{
    const char *chosen = variable("BOBCAT_STATE_DIR"), *state = variable("XDG_STATE_HOME");
    if (chosen)
        return path_join(NULL, chosen);
    if (state && state[0] == '/')
        return path_join(state, "bobcat");
    const char *home = variable("HOME");
    if (!is_own_folder(home)) {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : NULL;
    }
    return is_own_folder(home) ? path_join(home, ".local/state/bobcat")
                               : xasprintf("/tmp/bobcat-%u", geteuid());
}

/* Root can do anything anyway, so what is root's is no threat. */
static bool is_trusted(uid_t owner)
{
    return owner == geteuid() || owner == 0;
}

static int check_folder(const char *path, const char *what, const char *setting, struct error *err)
{
    struct stat link, folder;
    if (lstat(path, &link) < 0 || stat(path, &folder) < 0)
        return error_set(err, errno, "look at the %s folder %s", what, path);
    if (!is_trusted(link.st_uid) || !is_trusted(folder.st_uid))
        return error_set(err, 0, "the %s folder %s belongs to another user (uid %u); set %s to use another",
                         what, path, is_trusted(link.st_uid) ? folder.st_uid : link.st_uid, setting);
    if (folder.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(err, 0, "other users can write to the %s folder %s; make it private, or set %s",
                         what, path, setting);
    return 0;
}

int places_prepare_state(const char *folder, struct error *err)
{
    if (folder_make(folder, 0700, err) < 0 && !path_exists(folder))
        return 0;
    return path_is_folder(folder) ? check_folder(folder, "state", "BOBCAT_STATE_DIR", err) : 0;
}

bool peer_is_this_user(int socket)
{
    struct ucred peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
           peer.uid == geteuid();
}

struct place {
    const char *path;
    int folder;
    struct sockaddr_un address;
};

static int descriptor_move(int *fd)
{
    int moved = *fd;
    *fd = -1;
    return moved;
}

static void place_drop(struct place *place)
{
    descriptor_drop(&place->folder);
}

static int place_open(struct place *place, struct error *err)
{
    AUTO_FREE char *folder = path_folder(place->path);
    if (folder_make(folder, 0700, err) < 0 || check_folder(folder, "socket", "BOBCAT_SOCKET", err) < 0)
        return -1;
    place->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (place->folder < 0)
        return error_set(err, errno, "open the socket folder %s", folder);

    const size_t room = sizeof place->address.sun_path;
    AUTO_FREE char *name = strlen(place->path) < room
                               ? xstrdup(place->path)
                               : xasprintf("/proc/self/fd/%d/%s", place->folder, basename(place->path));
    if (strlen(name) >= room)
        return error_set(err, 0, "the last part of the socket's path is too long: %s", place->path);
    place->address.sun_family = AF_UNIX;
    memcpy(place->address.sun_path, name, strlen(name) + 1);
    return 0;
}

/* *ret is -1 if nobody listens. */
static int place_connect(const struct place *place, int *ret, struct error *err)
{
    *ret = -1;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_set(err, errno, "make a socket");
    if (connect(fd, (const struct sockaddr *)&place->address, sizeof place->address) < 0)
        return errno == ENOENT || errno == ECONNREFUSED ? 0
                                                        : error_set(err, errno, "connect to %s", place->path);
    if (!peer_is_this_user(fd))
        return error_set(err, 0, "another user is listening on %s; set BOBCAT_SOCKET to use another socket",
                         place->path);
    *ret = descriptor_move(&fd);
    return 0;
}

static int place_bind(const struct place *place, struct error *err)
{
    struct stat old;
    if (lstat(place->path, &old) == 0 && !S_ISSOCK(old.st_mode))
        return error_set(err, 0, "%s is not a socket; set BOBCAT_SOCKET to another path", place->path);
    unlink(place->path);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    /* bind gives the file the socket's mode. */
    if (fd < 0 || fchmod(fd, 0600) < 0 ||
        bind(fd, (const struct sockaddr *)&place->address, sizeof place->address) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return error_set(err, errno, "listen on %s", place->path);
    return descriptor_move(&fd);
}

/* Sets one of the two. The folder's lock, held until place_drop, makes looking and binding one step. */
static int place_connect_or_bind(const struct place *place, int *ret, int *ret_listener, struct error *err)
{
    if (TEMP_FAILURE_RETRY(flock(place->folder, LOCK_EX)) < 0)
        return error_set(err, errno, "lock the folder of %s", place->path);
    if (place_connect(place, ret, err) < 0)
        return -1;
    *ret_listener = *ret < 0 ? place_bind(place, err) : -1;
    return *ret < 0 && *ret_listener < 0 ? -1 : 0;
}

int places_connect(const char *path, int *ret, int *ret_listener, struct error *err)
{
    SCOPED(place_drop) struct place place = { .path = path, .folder = -1 };
    if (ret_listener)
        *ret_listener = -1;
    if (place_open(&place, err) < 0 || place_connect(&place, ret, err) < 0)
        return -1;
    if (*ret >= 0 || !ret_listener)
        return 0;
    AUTO_CLOSE int listener = -1;
    if (place_connect_or_bind(&place, ret, &listener, err) < 0 ||
        (*ret < 0 && place_connect(&place, ret, err) < 0))
        return -1;
    if (*ret < 0)
        return error_set(err, 0, "%s was removed as soon as it was made", path);
    *ret_listener = descriptor_move(&listener);
    return 0;
}

int places_listen(const char *path, struct error *err)
{
    SCOPED(place_drop) struct place place = { .path = path, .folder = -1 };
    AUTO_CLOSE int other = -1;
    int listener = -1;
    if (place_open(&place, err) < 0 || place_connect_or_bind(&place, &other, &listener, err) < 0)
        return -1;
    if (other >= 0)
        return error_set(err, 0, "a daemon is already listening on %s; `bobcatctl shutdown` stops it", path);
    return listener;
}
