#include "cli/launch/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/os.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"
#include "profile/live.h"
#include "profile/profile.h"

static const char library_name[] = "libcomptrace.so.1";

/* Anyone may open files in it, but only we can list them. On failure, NULL with errno set. */
static char *make_folder(const char *parent)
{
    char *pattern = ct_asprintf("%s/comptrace-XXXXXX", parent);
    char *folder = mkdtemp(pattern) && chmod(pattern, 0711) == 0 ? realpath(pattern, NULL) : NULL;
    free(pattern);
    return folder;
}

static const char *temporary_directory(void)
{
    const char *named = ct_getenv("TMPDIR");
    return named ? named : "/tmp";
}

/*
 * A child that changes user and then execs must be able to open the file. So anyone may, and a name
 * that cannot be guessed protects it.
 */
static char *secret_path(const char *parent, char **folder, const char *suffix)
{
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret) != 0 || !(*folder = make_folder(parent)))
        return NULL;
    return ct_asprintf("%s/%016jx%016jx%s", *folder, (uintmax_t)secret[0], (uintmax_t)secret[1],
                       suffix);
}

static struct ct_live_result make_own_live_file(struct ct_launch *launch, const char *parent,
                                                struct ct_live_recipe recipe)
{
    if (!(launch->live_path = secret_path(parent, &launch->live_folder, ".live")))
        return (struct ct_live_result){ -errno, strerror(errno) };
    recipe.mode = 0666;
    struct ct_live_result result = ct_live_attach(&launch->profile, launch->live_path, &recipe);
    if (result.error)
        ct_launch_clean_up(launch, false);
    return result;
}

static bool prepare_live_file(struct ct_launch *launch, const struct ct_config *config)
{
    struct ct_live_recipe recipe = { config->values[CT_MEMORY], 0600, config->values,
                                     CT_SHARED_OPTIONS };
    if (!config->live[0]) {
        struct ct_live_result result = make_own_live_file(launch, "/dev/shm", recipe);
        if (result.error)
            result = make_own_live_file(launch, temporary_directory(), recipe);
        return !result.error || ct_error("cannot make a live file in /dev/shm or %s: %s",
                                         temporary_directory(), result.cause);
    }
    launch->live_path = ct_check_alloc(strdup(config->live));
    struct ct_live_result result = ct_live_attach(&launch->profile, launch->live_path, &recipe);
    if (result.error)
        return ct_error("cannot use the live file %s: %s", launch->live_path, result.cause);

    /* An existing file keeps its options, and others may be using it. */
    uint64_t existing[CT_SHARED_OPTIONS];
    ct_profile_options(&launch->profile, existing, CT_SHARED_OPTIONS);
    ct_options_resolve(existing);
    for (enum ct_option option = 0; option < CT_SHARED_OPTIONS; option++)
        if (config->given[option] && existing[option] != config->values[option])
            ct_notice("%s exists and keeps its own value of `%s`", launch->live_path,
                      ct_options[option].name);
    return true;
}

/* Beside the command in a build, and in the library directory once installed. */
static char *find_library(void)
{
    static const char *const places[] = { ".", CT_LIBRARY_FROM_COMMAND };
    char *self = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!self) {
        ct_error("cannot find %s without /proc: %s", library_name, strerror(errno));
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    for (size_t i = 0; i < CT_COUNT(places) && !found; i++) {
        char *path = ct_asprintf("%s/%s/%s", self, places[i], library_name);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found)
        ct_error("cannot find %s in %s or %s/%s", library_name, self, self, places[1]);
    free(self);
    return found;
}

static bool anyone_can_read(const char *file)
{
    char *path = ct_check_alloc(strdup(file));
    struct stat status;
    bool open_to_all = stat(path, &status) == 0 && status.st_mode & S_IROTH;
    for (char *slash; open_to_all && (slash = strrchr(path, '/')) && slash != path;) {
        *slash = '\0';
        open_to_all = stat(path, &status) == 0 && status.st_mode & S_IXOTH;
    }
    free(path);
    return open_to_all;
}

static bool copy_file(const char *from, const char *to)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = -1;
    if (source >= 0 && target >= 0 && fchmod(target, 0755) == 0)
        while ((sent = sendfile(target, source, NULL, 1 << 20)) > 0)
            continue;
    close(source);
    return close(target) == 0 && sent == 0;
}

static bool can_load_from(const char *directory)
{
    struct statvfs system;
    return statvfs(directory, &system) == 0 && !(system.f_flag & ST_NOEXEC);
}

/*
 * LD_PRELOAD cannot hold a space, a colon or a dollar sign, and root's children may become users
 * who cannot read root's files. In both cases a copy is preloaded.
 */
static char *preloadable_library(struct ct_launch *launch)
{
    char *library = find_library();
    bool has_special_character = library && strpbrk(library, " :$");
    if (!library || (!has_special_character && (geteuid() != 0 || anyone_can_read(library))))
        return library;
    char *copy = NULL;
    if (can_load_from("/tmp") && (launch->library_folder = make_folder("/tmp")))
        copy = ct_asprintf("%s/%s", launch->library_folder, library_name);
    if (copy && copy_file(library, copy)) {
        free(library);
        return copy;
    }
    free(copy);
    if (!has_special_character)
        return library;
    ct_error("LD_PRELOAD cannot name %s, and /tmp cannot hold a copy; move it to a plainer path",
             library);
    free(library);
    return NULL;
}

/* Adds to a list with colons between its items. */
static void append_to_variable(const char *name, const char *item)
{
    const char *old = ct_getenv(name);
    char *value = old ? ct_asprintf("%s:%s", old, item) : ct_asprintf("%s", item);
    setenv(name, value, 1);
    free(value);
}

static void report_bad_variable(const char *variable, const char *value, const char *allowed)
{
    ct_error("%s=%s is not allowed; expected %s", variable, value, allowed);
}

bool ct_launch_inherit_option(struct ct_config *config, enum ct_option option)
{
    return ct_config_read_variable(config, option, report_bad_variable);
}

bool ct_launch_prepare(struct ct_launch *launch, const struct ct_config *config)
{
    *launch = (struct ct_launch){ 0 };
    char *library = prepare_live_file(launch, config) ? preloadable_library(launch) : NULL;
    if (!library)
        return false;
    /* The live file holds the options, and inherited variables must not compete with it. */
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++) {
        char variable[32];
        struct ct_text text = ct_text_over(variable, sizeof variable);
        ct_option_variable(option, &text);
        if (option == CT_LIVE)
            setenv(variable, launch->live_path, 1);
        else if (option == CT_CLOCK && config->given[option]) /* no live file holds this one */
            setenv(variable, ct_options[option].words[config->values[option]], 1);
        else
            unsetenv(variable);
    }
    unsetenv(CT_CALL_BUFFER_VARIABLE);
    append_to_variable("LD_PRELOAD", library);
    /* gcc's ASan refuses to run behind any preload unless it is told not to mind. */
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    free(library);
    return true;
}

static void remove_call_buffer(struct ct_launch *launch)
{
    if (launch->call_buffer_path) {
        unlink(launch->call_buffer_path);
        rmdir(launch->call_buffer_folder);
    }
    free(launch->call_buffer_path);
    free(launch->call_buffer_folder);
    launch->call_buffer_path = launch->call_buffer_folder = NULL;
}

/* All its space is reserved, or a full file system would end the hosts with SIGBUS. */
static int make_call_buffer(struct ct_launch *launch, const char *parent, uint64_t size)
{
    remove_call_buffer(launch);
    if (!(launch->call_buffer_path = secret_path(parent, &launch->call_buffer_folder, ".calls")))
        return -errno;
    int fd = open(launch->call_buffer_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int error = fd < 0 || fchmod(fd, 0666) != 0
                    ? -errno
                    : -posix_fallocate(
                          fd, 0, (off_t)(CT_CALL_BUFFER_START + size - size % CT_ENTRY_ALIGNMENT));
    if (!error)
        error = ct_write_all(fd, CT_CALL_BUFFER_MAGIC, strlen(CT_CALL_BUFFER_MAGIC));
    close(fd);
    return error ? error : ct_call_buffer_attach(&launch->call_buffer, launch->call_buffer_path);
}

bool ct_launch_add_call_buffer(struct ct_launch *launch, uint64_t size)
{
    int error = make_call_buffer(launch, "/dev/shm", size)
                    ? make_call_buffer(launch, temporary_directory(), size)
                    : 0;
    if (error)
        return ct_error("cannot make the buffer in /dev/shm or %s: %s; try a smaller --buffer",
                        temporary_directory(), strerror(-error));
    setenv(CT_CALL_BUFFER_VARIABLE, launch->call_buffer_path, 1);
    return true;
}

void ct_launch_clean_up(struct ct_launch *launch, bool keep_live_file)
{
    remove_call_buffer(launch);
    if (launch->profile.header)
        ct_profile_close(&launch->profile);
    if (launch->live_folder && !keep_live_file) {
        unlink(launch->live_path);
        rmdir(launch->live_folder);
    }
    if (launch->library_folder) {
        char *copy = ct_asprintf("%s/%s", launch->library_folder, library_name);
        unlink(copy);
        rmdir(launch->library_folder);
        free(copy);
    }
    free(launch->live_path);
    free(launch->live_folder);
    free(launch->library_folder);
    *launch = (struct ct_launch){ 0 };
}
