/* comptrace serve */
#include <limits.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/engines/server/http.h"
#include "cli/formats/metrics.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/model/change.h"
#include "cli/model/merge.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/stop_signals.h"

static const char help[] =
    "Usage: comptrace serve [OPTION]... PROFILE...\n"
    "Serves the sum of the profiles over HTTP, reading them again for each request.\n"
    "It changes nothing, and asks for no password.\n\n"
    "  --listen ADDRESS:PORT  default 127.0.0.1:9747; port 0 takes a free "
    "one\n" CT_SYMBOL_FLAGS_HELP "\n"
    "Routes:\n"
    "  /                         the HTML report\n"
    "  /profile.json             a saved profile\n"
    "  /debug/pprof/compression  pprof\n"
    "  /metrics                  the exact totals, for Prometheus\n"
    "The first three take ?seconds=N, up to 300, for the change over those seconds.\n\n"
    "Example:\n"
    "  comptrace serve /dev/shm/web.live &\n"
    "  go tool pprof -top 'http://127.0.0.1:9747/debug/pprof/compression?seconds=10'\n";

enum { FLAG_LISTEN = 0x100, LONGEST_WAIT_SECONDS = 300, WAITER_LIMIT = 16, METRICS = -1 };

static const struct route {
    const char *path, *type;
    int format;
} routes[] = {
    { "/", "text/html; charset=utf-8", CT_FORMAT_HTML },
    { "/profile.json", "application/json", CT_FORMAT_JSON },
    { "/debug/pprof/compression", "application/octet-stream", CT_FORMAT_PPROF },
    { "/metrics", "text/plain; version=0.0.4; charset=utf-8", METRICS },
};

struct served {
    char *const *paths;
    size_t count, waiters;
    struct ct_symbolizer symbolizer;
};

/* A reading is an array with a snapshot of each path. */
static void free_reading(const struct served *served, comptrace_snapshot **reading)
{
    for (size_t i = 0; reading && i < served->count; i++)
        ct_snapshot_free(reading[i]);
    free(reading);
}

static comptrace_snapshot **take_reading(const struct served *served)
{
    comptrace_snapshot **reading = ct_check_alloc(calloc(served->count, sizeof(void *)));
    for (size_t i = 0; i < served->count; i++) {
        if (!(reading[i] = ct_load(served->paths[i]))) {
            free_reading(served, reading);
            return NULL;
        }
    }
    return reading;
}

static void stop_waiting(void *context, void *reading)
{
    struct served *served = context;
    free_reading(served, reading);
    served->waiters--;
}

/* Takes over `now`. */
static void print_sum(struct served *served, const struct route *route,
                      comptrace_snapshot *const *before, comptrace_snapshot **now, FILE *body)
{
    struct ct_symbolizer *symbolizer = route->format == METRICS ? NULL : &served->symbolizer;
    comptrace_snapshot *sum = NULL;
    for (size_t i = 0; i < served->count; i++) {
        sum = ct_merge(sum, before ? ct_change_between(before[i], now[i]) : now[i], symbolizer);
        now[i] = before ? now[i] : NULL;
    }
    free_reading(served, now);
    sum = ct_merge_finish(sum, symbolizer);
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

static struct ct_http_answer answer(void *context, struct ct_http_request *request, FILE *body)
{
    struct served *served = context;
    const struct route *route = routes;
    while (route < routes + CT_COUNT(routes) && strcmp(route->path, request->path) != 0)
        route++;
    if (route == routes + CT_COUNT(routes))
        return refuse(body, MHD_HTTP_NOT_FOUND,
                      "Try /, /profile.json, /debug/pprof/compression or /metrics.");
    char *end = NULL;
    double seconds =
        request->seconds && route->format != METRICS ? strtod(request->seconds, &end) : 0;
    if (end &&
        (*end || end == request->seconds || !(seconds >= 0 && seconds <= LONGEST_WAIT_SECONDS)))
        return refuse(body, MHD_HTTP_BAD_REQUEST, "seconds must be a number from 0 to 300.");
    comptrace_snapshot **before = request->state;
    bool waits = seconds > 0 && !before;
    if (waits && (served->waiters == WAITER_LIMIT || ct_stop_requested()))
        return refuse(body, MHD_HTTP_SERVICE_UNAVAILABLE,
                      "Too many requests are waiting for their seconds.");

    comptrace_snapshot **now = take_reading(served);
    if (now && waits) {
        served->waiters++;
        request->state = now;
        return (struct ct_http_answer){ .wait_ns = (uint64_t)(seconds * CT_NS_PER_SECOND) + 1 };
    }
    struct ct_http_answer result = { .status = MHD_HTTP_OK, .type = route->type };
    if (now)
        print_sum(served, route, before, now, body);
    else
        result = refuse(body, MHD_HTTP_SERVICE_UNAVAILABLE,
                        "A profile cannot be read; the server's stderr says why.");
    if (before)
        stop_waiting(served, before);
    request->state = NULL;
    return result;
}

static int serve_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_FLAG("listen", FLAG_LISTEN), CT_SYMBOL_FLAGS, { 0 }
    };
    const char *address = "127.0.0.1:9747";
    struct served served = { 0 };
    for (int flag; (flag = ct_next_flag(argc, argv, ":h", flags, help));)
        if (!ct_read_symbol_flag(&served.symbolizer.paths, flag))
            address = optarg;
    ct_expect_operands(argc, argv, 1, INT_MAX, "PROFILE...");
    served.paths = argv + optind;
    served.count = (size_t)(argc - optind);
    for (size_t i = 0; i < served.count; i++) {
        struct stat status;
        if (strcmp(served.paths[i], "-") == 0 ||
            (stat(served.paths[i], &status) == 0 && S_ISFIFO(status.st_mode)))
            ct_fail("%s: a pipe cannot be served, since it can be read only once", served.paths[i]);
    }
    comptrace_snapshot **trial = take_reading(&served);
    if (!trial)
        return CT_EXIT_BAD_INPUT;
    free_reading(&served, trial);
    ct_http_serve(address, &(struct ct_http_service){ answer, stop_waiting, &served });
    ct_symbolizer_free(&served.symbolizer);
    return 0;
}

const struct ct_subcommand ct_serve_subcommand = {
    .name = "serve",
    .purpose = "answer HTTP with pprof, metrics, JSON and the report",
    .main = serve_main,
};
