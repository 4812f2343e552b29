#include "profile/live.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/os.h"
#include "base/text.h"
#include "profile/profile.h"
#include "profile/writers.h"

static const struct ct_live_result success;

static struct ct_live_result failure(int error, const char *cause)
{
    return (struct ct_live_result){ error, cause ? cause : ct_error_text(error) };
}

struct ct_live_result ct_live_check(const struct ct_header *header, uint64_t size)
{
    if (memcmp(header->magic, CT_LIVE_MAGIC, sizeof header->magic) != 0)
        return failure(-EPROTO, "not a comptrace live file");
    if (header->version < 1 || header->version > CT_LIVE_VERSION)
        return failure(-EPROTO, "a live file of another version of comptrace");
    if (size < header->size)
        return failure(-EPROTO, "the live file is truncated");
    if (size != header->size || size < CT_SMALLEST_PROFILE || size > CT_LARGEST_PROFILE)
        return failure(-EPROTO, "the live file's size is not the one in its header");
    return success;
}

struct ct_live_result ct_live_map(struct ct_profile *profile, int fd, bool writable)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return failure(-errno, NULL);
    if (!S_ISREG(status.st_mode))
        return failure(-EPROTO, "a live file must be a regular file");
    size_t size = (size_t)status.st_size;
    if (size == 0)
        return failure(-EPROTO, "an empty file, not a comptrace live file");
    /* The fields that are checked lie in the first page, which even a tiny file fills out. */
    void *mapping = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return failure(-errno, NULL);
    struct ct_live_result result = ct_live_check(mapping, size);
    /* Writing into a hole, as in a sparse copy, would raise SIGBUS on a full file system. */
    if (!result.error && writable && (uint64_t)status.st_blocks * 512 < size &&
        fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, status.st_size) != 0 && errno != EOPNOTSUPP)
        result = failure(-errno, NULL);
    if (result.error) {
        munmap(mapping, size);
        return result;
    }
    if (((const struct ct_header *)mapping)->version == CT_LIVE_VERSION)
        ct_profile_lay_out(profile, mapping, size);
    else
        *profile = (struct ct_profile){ .header = mapping, .size = size };
    profile->is_live = true;
    return success;
}

static struct ct_live_result attach_existing(struct ct_profile *profile, const char *path,
                                             const struct ct_live_recipe *recipe)
{
    struct stat status;
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return failure(-errno, errno == ELOOP ? "it is a symbolic link" : NULL);
    struct ct_live_result result = failure(-EPERM, "it belongs to another user");
    if (fstat(fd, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0))
        result = ct_live_map(profile, fd, true);
    if (!result.error && recipe->announces_writer)
        ct_announce_writer(fd);
    close(fd);
    return result;
}

static int fill_draft(struct ct_profile *profile, int fd, const struct ct_live_recipe *recipe)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < recipe->size)
        return -EFBIG; /* asking anyway would raise SIGXFSZ */
    int error = posix_fallocate(fd, 0, (off_t)recipe->size);
    if (error)
        return -error;
    if (fchmod(fd, recipe->mode) != 0)
        return -errno;
    void *mapping = mmap(NULL, recipe->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return -errno;
    ct_profile_format(profile, mapping, recipe->size, recipe->options, recipe->option_count);
    profile->is_live = true;
    if (recipe->announces_writer)
        ct_announce_writer(fd);
    return 0;
}

/* The file gets its name only once it is complete. Of two creators, one gets -EEXIST. */
static int create(struct ct_profile *profile, const char *path, const struct ct_live_recipe *recipe)
{
    static char draft[PATH_MAX]; /* the stack may be small */
    int fd = ct_file_create_draft(path, 0600, draft);
    if (fd < 0)
        return fd;
    int error = fill_draft(profile, fd, recipe);
    close(fd);
    if (!error && link(draft, path) != 0) {
        error = -errno;
        ct_profile_close(profile);
    }
    unlink(draft);
    return error;
}

static struct ct_live_result attach_or_create(struct ct_profile *profile, const char *path,
                                              const struct ct_live_recipe *recipe)
{
    struct ct_live_result result = attach_existing(profile, path, recipe);
    if (result.error != -ENOENT)
        return result;
    int error = create(profile, path, recipe);
    if (!error)
        return success;
    /* Another process may have won the race, or taken the last of the space for the same file. */
    result = attach_existing(profile, path, recipe);
    return result.error == -ENOENT ? failure(error, NULL) : result;
}

bool ct_live_successor_path(char successor[PATH_MAX], const char *path)
{
    struct ct_text text = ct_text_over(successor, PATH_MAX);
    ct_text_add(&text, path);
    ct_text_add(&text, ".v2");
    return !text.overflowed;
}

/* The old file's options and permissions are the operator's choice, so the new one takes them. */
static struct ct_live_result attach_successor(struct ct_profile *profile, const char *path,
                                              struct ct_live_recipe recipe)
{
    enum { VERSION_1_CODECS = 0x1ff };
    static char successor[PATH_MAX]; /* the stack may be small */
    uint64_t options[CT_OPTION_SLOTS] = { 0 };
    memcpy(options, recipe.options, recipe.option_count * sizeof *options);
    ct_profile_options(profile, options, CT_VERSION_1_OPTIONS);
    if (options[CT_CODECS] == VERSION_1_CODECS)
        options[CT_CODECS] = ct_options[CT_CODECS].initial;
    recipe.options = options;
    struct stat status;
    if (stat(path, &status) == 0)
        recipe.mode = status.st_mode & 0666;
    ct_profile_close(profile);
    if (!ct_live_successor_path(successor, path))
        return failure(-ENAMETOOLONG, NULL);
    struct ct_live_result result = attach_or_create(profile, successor, &recipe);
    if (result.error || !ct_live_is_version_1(profile))
        return result;
    ct_profile_close(profile);
    return failure(-EPROTO, "it is of version 1, and so is the .v2 file beside it");
}

struct ct_live_result ct_live_attach(struct ct_profile *profile, const char *path,
                                     const struct ct_live_recipe *recipe)
{
    struct ct_live_result result = attach_or_create(profile, path, recipe);
    return !result.error && ct_live_is_version_1(profile) ? attach_successor(profile, path, *recipe)
                                                          : result;
}
