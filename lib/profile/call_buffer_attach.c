/* How a host reaches the call buffer, which is in no folder. */
#include "profile/call_buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

enum { PATIENCE_SECONDS = 3, LINK_SIZE = 128 };

int ct_call_buffer_map(struct ct_call_buffer *buffer, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size <= CT_CALL_BUFFER_START || status.st_size % CT_ENTRY_ALIGNMENT)
        return -EPERM;
    char *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return -errno;
    if (memcmp(mapping, CT_CALL_BUFFER_MAGIC, strlen(CT_CALL_BUFFER_MAGIC)) != 0) {
        munmap(mapping, (size_t)status.st_size);
        return -EPROTO;
    }
    *buffer =
        (struct ct_call_buffer){ .header = (struct ct_call_buffer_header *)mapping,
                                 .ring = mapping + CT_CALL_BUFFER_START,
                                 .capacity = (uint64_t)status.st_size - CT_CALL_BUFFER_START };
    return 0;
}

/* The pid may be another process's by now, or in this namespace. Only the buffer has this name. */
static int open_link(const char *link, const char *name)
{
    char target[LINK_SIZE] = "";
    if (readlink(link, target, sizeof target - 1) < 0 || !strstr(target, name))
        return -1;
    return open(link, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static int receive_descriptor(int connection)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof control };
    if (TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC)) < 0)
        return -errno;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    int fd = -EPROTO;
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof fd))
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}

/* Payloads go only to this user or root, whoever may have made a socket of that name since. */
static int ask_socket(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct stat status;
    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, path, strlen(path));
    int error = ct_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &status);
    if (error || (status.st_uid != geteuid() && status.st_uid != 0))
        return error ? error : -EPERM;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -errno;
    /* A recorder that is stopped must not hold the host for ever. */
    const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
    bool is_connected =
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        TEMP_FAILURE_RETRY(
            connect(connection, (const struct sockaddr *)&address, sizeof address)) == 0;
    int fd = is_connected ? receive_descriptor(connection) : -errno;
    close(connection);
    return fd;
}

int ct_call_buffer_attach(struct ct_call_buffer *buffer, const char *link)
{
    const char *socket_path = ct_getenv(CT_CALL_SOCKET_VARIABLE);
    if (!socket_path)
        return -EINVAL;
    int fd = open_link(link, ct_base_name(socket_path));
    if (fd < 0 && (fd = ask_socket(socket_path)) < 0)
        return fd;
    int error = ct_call_buffer_map(buffer, fd);
    close(fd);
    return error;
}
