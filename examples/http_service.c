/*
 * A service that answers requests for its own profile.
 *
 *     cc -g http_service.c $(pkg-config --cflags --libs comptrace) -lzstd -lmicrohttpd
 *     ./a.out 6060 &
 *     curl -s http://127.0.0.1:6060/orders | zstd -d | head
 *     go tool pprof -top http://127.0.0.1:6060/debug/pprof/compression
 *     curl -s http://127.0.0.1:6060/profile.json | comptrace report -
 */
#include <arpa/inet.h>
#include <comptrace.h>
#include <microhttpd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { ORDERS = 2000, CATALOGUE_ITEMS = 20000, IDLE_SECONDS = 10 };

struct reply {
    unsigned status;
    const char *type;
    char *body; /* from malloc */
    size_t size;
};

static struct reply refusal(unsigned status, const char *reason)
{
    char *body = strdup(reason);
    return (struct reply){ status, "text/plain", body, body ? strlen(body) : 0 };
}

/* ---- The service's own work --------------------------------------------------------------- */

static struct reply compressed_list(unsigned rows, int level)
{
    enum { ROW_SIZE = 48 };
    size_t size = 0, capacity = ZSTD_compressBound((size_t)rows * ROW_SIZE);
    char *text = malloc((size_t)rows * ROW_SIZE), *body = malloc(capacity);
    for (unsigned row = 0; text && row < rows; row++)
        size +=
            (size_t)sprintf(text + size, "{\"id\": %u, \"cents\": %u}\n", row, row * 7919 % 9973);
    size = text && body ? ZSTD_compress(body, capacity, text, size, level) : 0;
    free(text);
    if (size && !ZSTD_isError(size))
        return (struct reply){ MHD_HTTP_OK, "application/zstd", body, size };
    free(body);
    return refusal(MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot compress\n");
}

static struct reply labelled_list(const char *route, unsigned rows, int level)
{
    comptrace_label_set("route", route);
    struct reply reply = compressed_list(rows, level);
    comptrace_labels_clear();
    return reply;
}

/* ---- Its profile -------------------------------------------------------------------------- */

static struct reply profile(enum comptrace_format format, const char *type)
{
    struct reply reply = { MHD_HTTP_OK, type, NULL, 0 };
    FILE *body = open_memstream(&reply.body, &reply.size);
    comptrace_snapshot *snapshot = comptrace_snapshot_take();
    bool failed = comptrace_snapshot_print(snapshot, format, body) != 0;
    comptrace_snapshot_free(snapshot);
    if (body && fclose(body) == 0 && !failed)
        return reply;
    free(reply.body);
    return refusal(MHD_HTTP_INTERNAL_SERVER_ERROR, "out of memory\n");
}

/* ---- HTTP --------------------------------------------------------------------------------- */

static struct reply route(struct MHD_Connection *connection, const char *path)
{
    if (strcmp(path, "/orders") == 0)
        return labelled_list(path, ORDERS, 1);
    if (strcmp(path, "/catalogue") == 0)
        return labelled_list(path, CATALOGUE_ITEMS, 9);
    /* A scraper that asks for an interval would take all of history for that interval. */
    if (MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds"))
        return refusal(MHD_HTTP_BAD_REQUEST,
                       "this profile is cumulative; `comptrace serve` answers ?seconds=N\n");
    if (strcmp(path, "/debug/pprof/compression") == 0)
        return profile(COMPTRACE_PPROF, "application/octet-stream");
    if (strcmp(path, "/profile.json") == 0)
        return profile(COMPTRACE_JSON, "application/json");
    return refusal(MHD_HTTP_NOT_FOUND,
                   "try /orders, /catalogue, /debug/pprof/compression or /profile.json\n");
}

static enum MHD_Result answer(void *unused, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, // NOLINT(readability-non-const-parameter)
                              void **state)
{
    (void)unused, (void)method, (void)version, (void)upload, (void)upload_size, (void)state;
    struct reply reply = route(connection, path);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply.size, reply.body, MHD_RESPMEM_MUST_COPY);
    free(reply.body);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.type);
    enum MHD_Result result = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return result;
}

int main(int argc, char **argv)
{
    char *end = "";
    unsigned long port = argc > 1 ? strtoul(argv[1], &end, 10) : 0;
    if (argc > 2 || *end || port > UINT16_MAX) {
        fputs("Usage: http_service [PORT]\n", stderr);
        return 2;
    }
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);

    comptrace_enable();
    free(labelled_list("warm-up", CATALOGUE_ITEMS, 9).body);

    /* A profile names files and functions, so it is offered on loopback only. */
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons((uint16_t)port),
                                   .sin_addr = { htonl(INADDR_LOOPBACK) } };
    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ERROR_LOG, (uint16_t)port, NULL,
                         NULL, answer, NULL, MHD_OPTION_SOCK_ADDR, &address,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server)
        return EXIT_FAILURE;
    printf("http://127.0.0.1:%u/debug/pprof/compression\n",
           MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    sigwait(&ending, &(int){ 0 });
    MHD_stop_daemon(server);
    return EXIT_SUCCESS;
}
