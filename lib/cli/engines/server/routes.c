#include "cli/engines/server/routes.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "cli/engines/server/http.h"
#include "cli/engines/server/watcher.h"
#include "cli/formats/metrics.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/model/change.h"
#include "cli/model/merge.h"
#include "cli/model/missing_names.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/stop_signals.h"

enum { LONGEST_WAIT_SECONDS = 300, WAITER_LIMIT = 16 };
/* In place of an enum ct_format. */
enum { METRICS = -1, LIVE_PAGE = -2, LIVE_UPDATE = -3 };

static const struct route {
    const char *path, *content_type;
    int format;
} routes[] = {
    { "/", "text/html; charset=utf-8", LIVE_PAGE },
    { "/live.json", "application/json", LIVE_UPDATE },
    { "/report", "text/html; charset=utf-8", CT_FORMAT_HTML },
    { "/profile.json", "application/json", CT_FORMAT_JSON },
    { "/debug/pprof/compression", "application/octet-stream", CT_FORMAT_PPROF },
    { "/metrics", "text/plain; version=0.0.4; charset=utf-8", METRICS },
};

struct profile_server {
    char *const *paths;
    size_t count;
    size_t waiters; /* requests that are waiting for their ?seconds */
    struct ct_symbolizer *symbolizer;
    struct ct_watcher *watcher; /* NULL if no profile is live */
};

static void free_readings(const struct profile_server *server, struct ct_reading *readings)
{
    for (size_t i = 0; readings && i < server->count; i++)
        ct_reading_free(&readings[i]);
    free(readings);
}

/* One for each path, which is empty if another covers it. Returns NULL if one cannot be read. */
static struct ct_reading *load_readings(const struct profile_server *server)
{
    struct ct_reading *readings = ct_check_alloc(calloc(server->count + 1, sizeof *readings));
    for (size_t i = 0; i < server->count; i++) {
        if (!ct_is_successor_among(server->paths[i], server->paths) &&
            !ct_load_reading(&readings[i], server->paths[i])) {
            free_readings(server, readings);
            return NULL;
        }
    }
    return readings;
}

static void stop_waiting(void *context, void *readings)
{
    struct profile_server *server = context;
    free_readings(server, readings);
    server->waiters--;
}

/* Prints the sum of `now`, or of what it has gained since `before`. Frees `now`. */
static void print_sum(struct profile_server *server, const struct route *route,
                      const struct ct_reading *before, struct ct_reading *now, FILE *body)
{
    struct ct_symbolizer *symbolizer = route->format == METRICS ? NULL : server->symbolizer;
    comptrace_snapshot *sum = NULL;
    for (size_t i = 0; i < server->count; i++) {
        comptrace_snapshot *part =
            before ? ct_change_between(&before[i], &now[i]) : ct_reading_sum(now[i]);
        if (!before)
            now[i] = (struct ct_reading){ 0 }; /* ct_merge frees it */
        if (part)
            sum = ct_merge(sum, part, symbolizer);
    }
    free_readings(server, now);
    sum = ct_merge_finish(sum, symbolizer);
    if (route->format == CT_FORMAT_HTML)
        ct_advise_on_debug_files(sum, symbolizer);
    if (route->format == METRICS)
        ct_print_metrics(body, sum);
    else if (ct_render(sum, (struct ct_render_options){ .format = (enum ct_format)route->format },
                       ct_stdio_write, body))
        ct_out_of_memory();
    ct_snapshot_free(sum);
}

static struct ct_http_answer refuse(FILE *body, unsigned status, const char *cause)
{
    fprintf(body, "%s\n", cause);
    return (struct ct_http_answer){ .status = status };
}

/* NULL if there is none. */
static const struct route *route_at(const char *path)
{
    for (const struct route *route = routes; route < routes + CT_COUNT(routes); route++)
        if (strcmp(route->path, path) == 0)
            return route;
    return NULL;
}

static struct ct_http_answer answer_live(struct profile_server *server, const struct route *route,
                                         const char *after, FILE *body)
{
    if (!server->watcher)
        return refuse(body, MHD_HTTP_NOT_FOUND, "No profile of this server is a live file.");
    if (after && (!*after || after[strspn(after, "0123456789")]))
        return refuse(body, MHD_HTTP_BAD_REQUEST, "after must be a Unix time in milliseconds.");
    struct ct_live_view view = ct_watcher_view(server->watcher);
    view.after_ms = after ? strtoull(after, NULL, 10) : 0;
    (route->format == LIVE_PAGE ? ct_print_live_page : ct_print_live_update)(body, &view);
    return (struct ct_http_answer){ .status = MHD_HTTP_OK, .content_type = route->content_type };
}

/* With ?seconds it is called twice, and keeps the first readings as the request's state. */
static struct ct_http_answer answer(void *context, struct ct_http_request *request, FILE *body)
{
    struct profile_server *server = context;
    const struct route *route = route_at(request->path);
    if (!route)
        return refuse(body, MHD_HTTP_NOT_FOUND,
                      "Try /, /report, /profile.json, /debug/pprof/compression or /metrics.");
    /* Saved profiles have no rates, and nor has the change over some seconds. */
    if (route->format == LIVE_PAGE && (request->seconds || !server->watcher))
        route = route_at("/report");
    if (route->format == LIVE_PAGE || route->format == LIVE_UPDATE)
        return answer_live(server, route, request->after, body);
    char *end = NULL;
    double seconds =
        request->seconds && route->format != METRICS ? strtod(request->seconds, &end) : 0;
    if (end &&
        (*end || end == request->seconds || !(seconds >= 0 && seconds <= LONGEST_WAIT_SECONDS)))
        return refuse(body, MHD_HTTP_BAD_REQUEST, "seconds must be a number from 0 to 300.");
    struct ct_reading *before = request->state;
    bool waits = seconds > 0 && !before;
    if (waits && (server->waiters == WAITER_LIMIT || ct_stop_requested()))
        return refuse(body, MHD_HTTP_SERVICE_UNAVAILABLE,
                      "Too many requests are waiting for their seconds.");

    struct ct_reading *now = load_readings(server);
    if (now && waits) {
        server->waiters++;
        request->state = now;
        return (struct ct_http_answer){ .wait_ns = (uint64_t)(seconds * CT_NS_PER_SECOND) + 1 };
    }
    struct ct_http_answer result = { .status = MHD_HTTP_OK, .content_type = route->content_type };
    if (now)
        print_sum(server, route, before, now, body);
    else
        result = refuse(body, MHD_HTTP_SERVICE_UNAVAILABLE,
                        "A profile cannot be read; the server's stderr says why.");
    if (before)
        stop_waiting(server, before);
    request->state = NULL;
    return result;
}

static void tick(void *context)
{
    struct profile_server *server = context;
    if (server->watcher)
        ct_watcher_tick(server->watcher);
}

static bool is_pipe(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

bool ct_serve_profiles(const char *address, char *const *paths, struct ct_symbolizer *symbolizer)
{
    struct profile_server server = { .paths = paths, .symbolizer = symbolizer };
    for (; paths[server.count]; server.count++)
        if (is_pipe(paths[server.count]))
            return ct_error("%s: a pipe cannot be served, since it can be read only once",
                            paths[server.count]);
    struct ct_reading *readings = load_readings(&server);
    if (!readings)
        return false;
    free_readings(&server, readings);
    server.watcher = ct_watcher_new(paths, symbolizer);
    ct_http_serve(address, &(struct ct_http_service){ answer, stop_waiting, tick, &server });
    if (server.watcher)
        ct_watcher_free(server.watcher);
    return true;
}
