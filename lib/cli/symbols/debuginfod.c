#include "cli/symbols/debuginfod.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os.h"
#include "cli/support/messages.h"
#include "cli/support/stop_signals.h"
#include "cli/support/strings.h"
#include "profile/layout.h"

#define LIMIT_VARIABLE "DEBUGINFOD_MAXTIME"

enum {
    DEFAULT_LIMIT_SECONDS = 30,
    LONGEST_LIMIT_SECONDS = 24 * 3600,
    PROGRESS_SECONDS = 2,
    RENEWAL_SECONDS = 600 /* `serve` and `save` meet new builds for months */
};

/* The client brings curl and thirty more libraries, so it is loaded only when it is wanted. */
static struct {
    struct debuginfod_client *(*begin)(void);
    void (*end)(struct debuginfod_client *client);
    int (*find_debuginfo)(struct debuginfod_client *client, const char *id, int size, char **path);
    void (*set_progressfn)(struct debuginfod_client *client,
                           int (*progress)(struct debuginfod_client *, long done, long total));
    void (*set_user_data)(struct debuginfod_client *client, void *data);
    void *(*get_user_data)(struct debuginfod_client *client);
} library;

struct download {
    const char *name;
    uint64_t next_report_ns;
    bool was_interrupted_before;
    bool used_network, is_cancelled;
};

bool ct_debuginfod_is_wanted(void)
{
    const char *urls = ct_getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")];
}

/* `run` and `record` block all signals, to pass them on. */
static bool is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    return ct_stop_requested() || sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

/* The client calls this at least once a second, and gives up if it returns anything but 0. */
static int on_progress(struct debuginfod_client *client, long done, long total)
{
    static const double mebibyte = 1 << 20;
    struct download *download = library.get_user_data(client);
    download->used_network = true;
    if (ct_now_ns() >= download->next_report_ns) {
        download->next_report_ns = ct_now_ns() + PROGRESS_SECONDS * CT_NS_PER_SECOND;
        if (done > 0 && total > 0)
            ct_notice("fetching the debug file of %s: %.1f of %.1f MiB", download->name,
                      (double)done / mebibyte, (double)total / mebibyte);
        else
            ct_notice("waiting for the debug file of %s from debuginfod", download->name);
    }
    download->is_cancelled = is_interrupted() && !download->was_interrupted_before;
    return download->is_cancelled;
}

static struct debuginfod_client *begin_client(void)
{
    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
#define FIND(name) (library.name = (__typeof__(library.name))dlsym(handle, "debuginfod_" #name))
    if (!handle || !FIND(begin) || !FIND(end) || !FIND(find_debuginfo) || !FIND(set_progressfn) ||
        !FIND(set_user_data) || !FIND(get_user_data)) {
        ct_notice("DEBUGINFOD_URLS is set, but elfutils' libdebuginfod.so.1 is not installed");
        return NULL;
    }
    struct debuginfod_client *client = library.begin();
    if (client)
        library.set_progressfn(client, on_progress);
    return client;
}

/* To the client, 0 means no limit. */
static uint64_t read_limit_ns(void)
{
    const char *text = ct_getenv(LIMIT_VARIABLE);
    unsigned long seconds =
        text && isdigit((unsigned char)*text) ? strtoul(text, NULL, 10) : DEFAULT_LIMIT_SECONDS;
    return (seconds && seconds < LONGEST_LIMIT_SECONDS ? seconds : LONGEST_LIMIT_SECONDS) *
           CT_NS_PER_SECOND;
}

/*
 * The client's own limit is for one file. It is used in place of giving up in on_progress, after
 * which elfutils 0.188 remembers for ten minutes that the server does not have the file.
 */
static void limit_next_download(uint64_t left_ns)
{
    char *seconds = ct_asprintf("%ju", (uintmax_t)((left_ns - 1) / CT_NS_PER_SECOND + 1));
    setenv(LIMIT_VARIABLE, seconds, 1);
    free(seconds);
}

/* The build ID comes from a profile, and becomes part of a URL and of a path. */
static bool copy_in_lower_case(char copy[2 * CT_BUILD_ID_LIMIT + 1], const char *build_id)
{
    size_t length = strspn(build_id, "0123456789abcdefABCDEF");
    if (!length || length % 2 || length / 2 > CT_BUILD_ID_LIMIT || build_id[length])
        return false;
    for (size_t i = 0; i <= length; i++)
        copy[i] = (char)tolower(build_id[i]);
    return true;
}

static bool may_fetch(struct ct_debuginfod *debuginfod)
{
    if (!debuginfod->limit_ns) {
        debuginfod->limit_ns = read_limit_ns();
        debuginfod->client = begin_client();
    }
    if (ct_now_ns() - debuginfod->last_end_ns > RENEWAL_SECONDS * CT_NS_PER_SECOND)
        debuginfod->spent_ns = 0;
    return debuginfod->client && debuginfod->spent_ns < debuginfod->limit_ns;
}

char *ct_debuginfod_fetch(struct ct_debuginfod *debuginfod, const char *build_id, const char *name)
{
    char id[2 * CT_BUILD_ID_LIMIT + 1], *path = NULL;
    if (!ct_debuginfod_is_wanted() || !copy_in_lower_case(id, build_id) || !may_fetch(debuginfod))
        return NULL;
    uint64_t start_ns = ct_now_ns();
    struct download download = { .name = name,
                                 .next_report_ns = start_ns + CT_NS_PER_SECOND / 2,
                                 .was_interrupted_before = is_interrupted() };
    limit_next_download(debuginfod->limit_ns - debuginfod->spent_ns);
    library.set_user_data(debuginfod->client, &download);
    int result = library.find_debuginfo(debuginfod->client, id, 0, &path);
    debuginfod->last_end_ns = ct_now_ns();
    debuginfod->spent_ns += debuginfod->last_end_ns - start_ns;
    if (result >= 0)
        close(result);
    if (result >= 0 && download.used_network)
        ct_notice("fetched the debug file of %s from debuginfod", name);

    if (debuginfod->spent_ns >= debuginfod->limit_ns) {
        ct_notice("stopped asking debuginfod after %ju s; set " LIMIT_VARIABLE " to wait longer",
                  (uintmax_t)(debuginfod->limit_ns / CT_NS_PER_SECOND));
    } else if (download.is_cancelled || (result < 0 && result != -ENOENT && result != -EFBIG)) {
        /* The next file would fail in the same way. */
        ct_notice("stopped asking debuginfod: %s",
                  download.is_cancelled ? "interrupted" : strerror(-result));
        debuginfod->spent_ns = debuginfod->limit_ns;
    }
    return result >= 0 ? path : NULL;
}

void ct_debuginfod_end(struct ct_debuginfod *debuginfod)
{
    if (debuginfod->client)
        library.end(debuginfod->client);
}
