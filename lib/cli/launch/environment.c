#include "cli/launch/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "cli/launch/buffer_socket.h"
#include "cli/launch/preload.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/strings.h"
#include "loader/code_writer.h"
#include "loader/patching/elf_file.h"
#include "profile/live.h"
#include "profile/profile.h"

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

bool ct_launch_prepare_live_file(struct ct_launch *launch, const struct ct_config *config)
{
    struct ct_live_recipe recipe = { config->values[CT_MEMORY], 0600, config->values,
                                     CT_SHARED_OPTIONS, false };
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

/* A child tries it, and answers through a pipe, since we may have been left with SIGCHLD ignored.
 */
static bool may_change_code(void)
{
    int answer[2];
    bool may = false;
    if (pipe(answer) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        may = ct_can_change_code();
        _exit(write(answer[1], &may, sizeof may) != sizeof may);
    }
    close(answer[1]);
    may = read(answer[0], &may, sizeof may) == sizeof may && may;
    close(answer[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return may;
}

/* The library itself says whether to patch, since a child may lose any variable that did. */
static bool preload_library(struct ct_launch *launch, const struct ct_config *config)
{
    bool patches = !config->given[CT_PATCH] || config->values[CT_PATCH];
    if (patches && !may_change_code()) {
        patches = false;
        launch->note = "Code may not be changed here, so libcomptrace.so was preloaded, as with "
                       "`--patch 0`. It misses most calls to codecs that are built in.";
    }
    return ct_preload(patches ? "libcomptrace-patch.so" : "libcomptrace.so.1");
}

void ct_launch_add_debug_folders(const struct ct_search_paths *paths)
{
    for (size_t i = 0; i < paths->debug_directory_count; i++) {
        char *folder = realpath(paths->debug_directories[i], NULL);
        if (folder)
            append_to_variable(CT_DEBUG_FOLDERS_VARIABLE, folder);
        free(folder);
    }
}

/* No live file holds these. */
static bool is_passed_on(enum ct_option option)
{
    return option == CT_CLOCK || option == CT_LANGUAGES_READ || option == CT_THREADS ||
           option == CT_PROCESSES;
}

static void pass_on(const char *variable, enum ct_option option, uint64_t value)
{
    char buffer[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_option_format(option, value, &text);
    setenv(variable, buffer, 1);
}

bool ct_launch_prepare(struct ct_launch *launch, const struct ct_config *config)
{
    *launch = (struct ct_launch){ 0 };
    if (!ct_launch_prepare_live_file(launch, config) || !preload_library(launch, config))
        return false;
    /* The live file holds the options, and inherited variables must not compete with it. */
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++) {
        char variable[32];
        struct ct_text text = ct_text_over(variable, sizeof variable);
        ct_option_variable(option, &text);
        if (option == CT_LIVE)
            setenv(variable, launch->live_path, 1);
        else if (is_passed_on(option) && config->given[option])
            pass_on(variable, option, config->values[option]);
        else if (option == CT_PATCH && config->given[option] && !config->values[option])
            setenv(variable, "0", 1); /* for a run inside this one */
        else
            unsetenv(variable);
    }
    unsetenv(CT_CALL_BUFFER_VARIABLE);
    unsetenv(CT_CALL_SOCKET_VARIABLE);
    /* gcc's ASan refuses to run behind any preload unless it is told not to mind. */
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

static void remove_call_socket(struct ct_launch *launch)
{
    if (launch->call_socket_path) {
        if (launch->call_socket >= 0)
            close(launch->call_socket);
        unlink(launch->call_socket_path);
        rmdir(launch->call_socket_folder);
    }
    free(launch->call_socket_path);
    free(launch->call_socket_folder);
    launch->call_socket_path = launch->call_socket_folder = NULL;
}

static int make_call_socket(struct ct_launch *launch, const char *parent)
{
    remove_call_socket(launch);
    if (!(launch->call_socket_path = secret_path(parent, &launch->call_socket_folder, ".calls")))
        return -errno;
    launch->call_socket =
        ct_buffer_socket_open(launch->call_socket_folder, launch->call_socket_path);
    return CT_MIN(launch->call_socket, 0);
}

/* Its space is reserved and its size sealed, so that no host can get SIGBUS from it. */
static int make_call_buffer(struct ct_launch *launch, uint64_t size)
{
    int fd = memfd_create(ct_base_name(launch->call_socket_path), MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;
    int error =
        -posix_fallocate(fd, 0, (off_t)(CT_CALL_BUFFER_START + size - size % CT_ENTRY_ALIGNMENT));
    if (!error && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0)
        error = -errno;
    if (!error)
        error = ct_write_all(fd, CT_CALL_BUFFER_MAGIC, strlen(CT_CALL_BUFFER_MAGIC));
    if (!error)
        error = ct_call_buffer_map(&launch->call_buffer, fd);
    if (error)
        close(fd);
    launch->call_buffer_fd = fd;
    return error;
}

bool ct_launch_add_call_buffer(struct ct_launch *launch, uint64_t size)
{
    int error =
        make_call_socket(launch, "/dev/shm") ? make_call_socket(launch, temporary_directory()) : 0;
    if (error)
        return ct_error("cannot make a socket in /dev/shm or %s: %s", temporary_directory(),
                        strerror(-error));
    if ((error = make_call_buffer(launch, size)))
        return ct_error("cannot make the buffer: %s; try a smaller --buffer", strerror(-error));
    char *link = ct_asprintf("/proc/%d/fd/%d", getpid(), launch->call_buffer_fd);
    setenv(CT_CALL_BUFFER_VARIABLE, link, 1);
    setenv(CT_CALL_SOCKET_VARIABLE, launch->call_socket_path, 1);
    free(link);
    return true;
}

/* The folder goes out of reach first, or a daemon's next child could make the file again. */
static void remove_live_file(const struct ct_launch *launch)
{
    char *moved = ct_asprintf("%s.old", launch->live_folder);
    const char *folder = rename(launch->live_folder, moved) == 0 ? moved : launch->live_folder;
    char *path = ct_asprintf("%s/%s", folder, ct_base_name(launch->live_path));
    unlink(path);
    rmdir(folder);
    free(path);
    free(moved);
}

void ct_launch_clean_up(struct ct_launch *launch, bool keep_live_file)
{
    remove_call_socket(launch);
    if (launch->call_buffer.header)
        close(launch->call_buffer_fd);
    if (launch->profile.header)
        ct_profile_close(&launch->profile);
    if (launch->live_folder && !keep_live_file)
        remove_live_file(launch);
    free(launch->live_path);
    free(launch->live_folder);
    *launch = (struct ct_launch){ 0 };
}
