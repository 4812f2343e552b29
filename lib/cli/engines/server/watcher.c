#include "cli/engines/server/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/engines/server/followed_process.h"
#include "cli/input/load.h"
#include "cli/model/merge.h"
#include "cli/model/missing_names.h"
#include "cli/support/memory.h"
#include "config/options.h"
#include "profile/live.h"
#include "profile/writers.h"

/* The time between readings is so many times their cost: 5% of a core for a page, or else 0.5%. */
enum { PAUSE_WITH_PAGE = 20, PAUSE_WITHOUT_PAGE = 200 };
#define SHORTEST_INTERVAL_NS CT_NS_PER_SECOND
#define PAGE_IS_GONE_NS (10 * CT_NS_PER_SECOND)

/* The CPU time of the last two turns. The lesser counts, since a turn may load debug files. */
struct cost {
    uint64_t last_ns, earlier_ns;
};

struct watched_file {
    struct ct_file_status status;
    struct stat identity;
    struct ct_reading reading; /* empty if it is missing or unreadable */
    uint64_t unix_ns;          /* just before that */
    uint64_t oldest_writer;    /* when it came, by its lock or else as `followed` */
    uint64_t news_from_ns;     /* a writer that came before this has not just started */
    struct ct_followed_process followed;
};

struct ct_watcher {
    struct ct_symbolizer *symbolizer;
    struct watched_file *files;
    struct ct_history history;
    uint64_t start_ns, read_ns, viewed_ns;
    struct cost reading_cost, naming_cost;
    struct ct_live_totals totals;
    bool has_fresh_totals;
};

static uint64_t cpu_time(void)
{
    return ct_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void add_turn(struct cost *cost, uint64_t start_cpu_ns)
{
    *cost = (struct cost){ cpu_time() - start_cpu_ns, cost->last_ns };
}

static uint64_t usual(struct cost cost)
{
    return CT_MIN(cost.last_ns, cost.earlier_ns);
}

/* By the monotonic clock, so that setting the date makes no rate wrong. */
static uint64_t time_ms(const struct ct_watcher *watcher, uint64_t now_ns)
{
    return watcher->history.start_ms + (now_ns - watcher->start_ns) / CT_NS_PER_MS;
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool is_unchanged(const struct stat *one, const struct stat *other)
{
    return is_same_file(one, other) && one->st_size == other->st_size &&
           ct_timespec_ns(one->st_ctim) == ct_timespec_ns(other->st_ctim);
}

static bool is_live(const struct watched_file *file)
{
    return file->status.state == CT_FILE_OFF || file->status.state == CT_FILE_COUNTING;
}

static int open_to_read(const char *path)
{
    return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static bool has_live_magic(int fd)
{
    char magic[sizeof CT_LIVE_MAGIC] = "";
    return pread(fd, magic, sizeof magic - 1, 0) > 0 && strcmp(magic, CT_LIVE_MAGIC) == 0;
}

static bool is_live_file(const char *path)
{
    int fd = open_to_read(path);
    if (fd < 0)
        return false;
    bool found = has_live_magic(fd);
    close(fd);
    return found;
}

static enum ct_file_state read_live_file(struct watched_file *file, int fd,
                                         const struct watched_file *before)
{
    struct ct_live_files live;
    if (!ct_live_files_open_fd(&live, file->status.path, fd))
        return CT_FILE_UNREADABLE;
    file->reading = ct_live_files_read(&live);
    file->oldest_writer = ct_oldest_writer(fd);
    /* The service of a file of version 1 may have gone on to its successor. */
    if (!file->oldest_writer && !ct_live_is_version_1(live.files)) {
        if (is_same_file(&file->identity, &before->identity))
            file->followed = before->followed;
        ct_follow_process(&file->followed, live.files, file->identity.st_ino);
        file->oldest_writer = file->followed.started_unix_ns;
    }
    ct_live_files_close(&live);
    const comptrace_snapshot *newest =
        file->reading.current ? file->reading.current : file->reading.version_1;
    const char *enabled = ct_setting_value(&newest->options, ct_options[CT_ENABLED].name);
    return enabled && *enabled == '0' ? CT_FILE_OFF : CT_FILE_COUNTING;
}

static enum ct_file_state read_open_file(struct watched_file *file, int fd,
                                         struct watched_file *before)
{
    if (fstat(fd, &file->identity) != 0 || !S_ISREG(file->identity.st_mode))
        return CT_FILE_UNREADABLE;
    /* Reading it again would only repeat the work, or the error on stderr. */
    if (!is_live(before) && is_unchanged(&file->identity, &before->identity)) {
        file->reading = before->reading;
        before->reading = (struct ct_reading){ 0 };
        return before->status.state;
    }
    if (has_live_magic(fd))
        return read_live_file(file, fd, before);
    return ct_load_reading(&file->reading, file->status.path) ? CT_FILE_SAVED : CT_FILE_UNREADABLE;
}

static struct watched_file read_again(struct watched_file *before)
{
    struct watched_file file = { .status.path = before->status.path, .unix_ns = ct_unix_ns() };
    int fd = open_to_read(file.status.path);
    if (fd < 0) {
        file.status.error = errno;
        file.status.state = errno == ENOENT ? CT_FILE_MISSING : CT_FILE_UNREADABLE;
        return file;
    }
    file.status.state = read_open_file(&file, fd, before);
    close(fd);
    return file;
}

static uint64_t calls_in(const comptrace_snapshot *snapshot)
{
    uint64_t calls = 0;
    for (size_t i = 0; snapshot && i < snapshot->totals.count; i++)
        calls += ((const struct comptrace_total *)snapshot->totals.items[i])->calls;
    return calls;
}

/* A reading in the middle of a reset may have the new start with the old counts. */
static bool was_reset(const comptrace_snapshot *before, const comptrace_snapshot *now)
{
    return before && now &&
           (before->start_unix_ns != now->start_unix_ns || calls_in(now) < calls_in(before));
}

static unsigned events_of_file(const struct watched_file *before, const struct watched_file *now)
{
    if (!is_live(before) || !is_live(now))
        return is_live(before) ? 1U << CT_FILE_LOST : is_live(now) ? 1U << CT_FILE_BACK : 0;
    if (was_reset(before->reading.current, now->reading.current) ||
        was_reset(before->reading.version_1, now->reading.version_1) ||
        (!before->reading.current && !now->reading.version_1) ||
        (!before->reading.version_1 && !now->reading.current))
        return 1U << (is_same_file(&before->identity, &now->identity) ? CT_FILE_RESET
                                                                      : CT_FILE_REPLACED);
    if (before->status.state != now->status.state)
        return 1U << (now->status.state == CT_FILE_OFF ? CT_SWITCHED_OFF : CT_SWITCHED_ON);
    return 0;
}

/* Sets the state of the service too. */
static unsigned events_of_service(const struct watched_file *before, struct watched_file *now)
{
    now->news_from_ns =
        now->oldest_writer || !before->unix_ns ? now->unix_ns : before->news_from_ns;
    if (now->oldest_writer) {
        now->status.service = CT_SERVICE_RUNS;
        if (now->oldest_writer == before->oldest_writer ||
            now->oldest_writer < before->news_from_ns)
            return 0;
        return 1U << (before->oldest_writer ? CT_SERVICE_RESTARTED : CT_SERVICE_STARTED);
    }
    if (!is_live(now) || !is_same_file(&before->identity, &now->identity))
        return 0;
    if (before->oldest_writer) {
        now->status.service = before->followed.pid ? CT_SERVICE_WAS_GONE : CT_SERVICE_IS_GONE;
        return 1U << CT_SERVICE_EXITED;
    }
    /* Calls that come all the same are from processes that do not announce themselves. */
    if (calls_in(now->reading.current) <= calls_in(before->reading.current))
        now->status.service = before->status.service;
    return 0;
}

static void read_files(struct ct_watcher *watcher, struct ct_interval *interval)
{
    for (size_t i = 0; i < watcher->history.file_count; i++) {
        struct watched_file *before = &watcher->files[i], now = read_again(before);
        interval->events |= events_of_file(before, &now) | events_of_service(before, &now);
        if (before->status.state == CT_FILE_COUNTING && now.status.state == CT_FILE_COUNTING) {
            comptrace_snapshot *change = ct_change_between(&before->reading, &now.reading);
            ct_interval_add(interval, change);
            ct_snapshot_free(change);
            interval->has_rates = true;
        }
        ct_reading_free(&before->reading);
        *before = now;
        watcher->history.files[i] = now.status;
    }
    interval->has_rates &= interval->events < 1U << CT_FILE_RESET;
    if (!interval->has_rates)
        ct_interval_clear(interval);
    watcher->has_fresh_totals = false;
}

struct ct_watcher *ct_watcher_new(char *const *paths, struct ct_symbolizer *symbolizer)
{
    size_t count = 0;
    bool has_live_file = false;
    for (; paths[count]; count++)
        has_live_file = has_live_file || is_live_file(paths[count]);
    if (!has_live_file)
        return NULL;
    struct ct_watcher *watcher = ct_check_alloc(calloc(1, sizeof *watcher));
    struct ct_history *history = &watcher->history;
    watcher->symbolizer = symbolizer;
    watcher->files = ct_check_alloc(calloc(count + 1, sizeof *watcher->files));
    history->files = ct_check_alloc(calloc(count + 1, sizeof *history->files));
    for (size_t i = 0; i < count; i++)
        if (!ct_is_successor_among(paths[i], paths))
            watcher->files[history->file_count++].status.path = paths[i];
    watcher->start_ns = watcher->read_ns = ct_now_ns();
    history->start_ms = ct_unix_ns() / CT_NS_PER_MS;
    read_files(watcher, &(struct ct_interval){ 0 });
    return watcher;
}

void ct_watcher_free(struct ct_watcher *watcher)
{
    for (size_t i = 0; i < watcher->history.file_count; i++)
        ct_reading_free(&watcher->files[i].reading);
    for (size_t i = 0; i < CT_HISTORY_INTERVALS; i++)
        ct_interval_clear(&watcher->history.intervals[i]);
    ct_live_totals_free(&watcher->totals);
    free(watcher->history.files);
    free(watcher->files);
    free(watcher);
}

void ct_watcher_tick(struct ct_watcher *watcher)
{
    uint64_t now_ns = ct_now_ns(), cost_ns = usual(watcher->reading_cost);
    bool has_page = watcher->viewed_ns && now_ns - watcher->viewed_ns < PAGE_IS_GONE_NS;
    uint64_t pause_ns = has_page ? PAUSE_WITH_PAGE * (cost_ns + usual(watcher->naming_cost))
                                 : PAUSE_WITHOUT_PAGE * cost_ns;
    if (now_ns - watcher->read_ns < CT_MAX(pause_ns, SHORTEST_INTERVAL_NS))
        return;
    struct ct_history *history = &watcher->history;
    struct ct_interval *interval =
        &history->intervals[history->interval_count++ % CT_HISTORY_INTERVALS];
    uint64_t start_cpu_ns = cpu_time();
    ct_interval_clear(interval);
    *interval = (struct ct_interval){ .start_ms = time_ms(watcher, watcher->read_ns),
                                      .end_ms = time_ms(watcher, now_ns) };
    watcher->read_ns = now_ns;
    read_files(watcher, interval);
    add_turn(&watcher->reading_cost, start_cpu_ns);
}

/* If no file can be read, there are none. */
static void refresh_totals(struct ct_watcher *watcher)
{
    uint64_t start_cpu_ns = cpu_time();
    comptrace_snapshot *sum = NULL;
    struct ct_list copies = { 0 };
    for (size_t i = 0; i < watcher->history.file_count; i++) {
        const struct ct_reading *reading = &watcher->files[i].reading;
        if (reading->current || reading->version_1)
            sum = ct_merge_with_ids(sum, ct_change_between(NULL, reading), watcher->symbolizer,
                                    &copies);
    }
    ct_live_totals_free(&watcher->totals);
    if (sum) {
        sum = ct_merge_finish(sum, watcher->symbolizer);
        ct_advise_on_debug_files(sum, watcher->symbolizer);
        ct_live_totals_make(&watcher->totals, sum, &copies);
    }
    watcher->has_fresh_totals = true;
    add_turn(&watcher->naming_cost, start_cpu_ns);
}

struct ct_live_view ct_watcher_view(struct ct_watcher *watcher)
{
    watcher->viewed_ns = ct_now_ns();
    ct_watcher_tick(watcher);
    if (!watcher->has_fresh_totals)
        refresh_totals(watcher);
    watcher->history.now_ms = time_ms(watcher, ct_now_ns());
    return (struct ct_live_view){ .history = &watcher->history, .totals = &watcher->totals };
}
