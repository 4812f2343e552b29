#include "cli/launch/buffer_socket.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 10000 };

int ct_buffer_socket_open(const char *folder, const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    /* /proc/net/unix shows everyone the name that was bound. That one is gone before we listen. */
    snprintf(address.sun_path, sizeof address.sun_path, "%s/new", folder);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -errno;
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
        rename(address.sun_path, path) == 0 && chmod(path, 0666) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int error = -errno;
    unlink(address.sun_path);
    close(listener);
    return error;
}

static void send_descriptor(int connection, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = { 0 };
    struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof control };
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof fd),
                                .cmsg_level = SOL_SOCKET,
                                .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void ct_buffer_socket_serve(int listener, int buffer_fd)
{
    for (;;) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 && errno == EINVAL) /* it was shut down */
            return;
        if (connection < 0) {
            usleep(RETRY_MICROSECONDS);
            continue;
        }
        send_descriptor(connection, buffer_fd);
        close(connection);
    }
}

void ct_buffer_socket_stop(int listener)
{
    shutdown(listener, SHUT_RDWR);
}
