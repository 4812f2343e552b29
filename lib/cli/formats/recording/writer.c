#include "cli/formats/recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/os.h"

enum { BATCH_SIZE = 1 << 18 };

int ct_record_file_create(struct ct_record_file *file, const char *path)
{
    struct stat status;
    *file = (struct ct_record_file){ .is_regular =
                                         stat(path, &status) != 0 || S_ISREG(status.st_mode) };
    if (!realpath(path, file->path) &&
        snprintf(file->path, sizeof file->path, "%s", path) >= PATH_MAX)
        return -ENAMETOOLONG;
    file->fd = file->is_regular ? ct_file_create_draft(file->path, 0600, file->draft)
                                : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (file->fd < 0)
        return file->is_regular ? file->fd : -errno;
    struct ct_recording_header header = { .version = CT_RECORDING_VERSION };
    memcpy(header.magic, CT_RECORDING_MAGIC, sizeof header.magic);
    ct_buffer_add(&file->unwritten, &header, file->size = sizeof header);
    return 0;
}

static void write_out(struct ct_record_file *file, const void *bytes, size_t size)
{
    if (!file->error)
        file->error = ct_write_all(file->fd, bytes, size);
}

static void write_buffer(struct ct_record_file *file)
{
    write_out(file, file->unwritten.bytes, file->unwritten.size);
    file->unwritten.size = 0;
}

void ct_record_file_add(struct ct_record_file *file, enum ct_record_type type, const void *body,
                        size_t size)
{
    struct ct_record_header header = ct_record_header_for((uint16_t)type, body, (uint32_t)size);
    file->size += sizeof header + size;
    ct_buffer_add(&file->unwritten, &header, sizeof header);
    if (file->unwritten.size + size < BATCH_SIZE) {
        ct_buffer_add(&file->unwritten, body, size);
        return;
    }
    write_buffer(file);
    write_out(file, body, size);
}

void ct_record_file_flush(struct ct_record_file *file)
{
    write_buffer(file);
    if (file->draft[0] && rename(file->draft, file->path) == 0)
        file->draft[0] = '\0';
    else if (file->draft[0] && !file->error)
        file->error = -errno;
}

int ct_record_file_close(struct ct_record_file *file)
{
    if (close(file->fd) != 0 && !file->error)
        file->error = -errno;
    if (file->draft[0])
        unlink(file->draft);
    free(file->unwritten.bytes);
    return file->error;
}
