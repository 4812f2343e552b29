#include "cli/engines/server/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"
#include "cli/support/stop_signals.h"

/* Past CONNECTION_LIMIT we close the oldest, so that libmicrohttpd never refuses a new client. */
enum {
    CONNECTION_LIMIT = 64,
    SLOTS = 2 * CONNECTION_LIMIT,
    IDLE_SECONDS = 10,
    TICK_MS = 50,
    LAST_PORT = 65535
};

struct client {
    struct MHD_Connection *connection; /* NULL if the slot is free */
    uint64_t last_active_ns;
    uint64_t wake_ns; /* 0 unless it is suspended */
    bool is_closing;
    struct ct_http_request request;
};

struct server {
    const struct ct_http_service *service;
    struct client clients[SLOTS];
};

static void close_oldest_if_crowded(struct server *server)
{
    struct client *oldest = NULL;
    size_t open = 0;
    for (struct client *client = server->clients; client < server->clients + SLOTS; client++) {
        open += client->connection && !client->is_closing;
        if (client->connection && !client->is_closing && !client->request.state &&
            (!oldest || client->last_active_ns < oldest->last_active_ns))
            oldest = client;
    }
    if (open > CONNECTION_LIMIT && oldest) {
        shutdown(MHD_get_connection_info(oldest->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                     ->connect_fd,
                 SHUT_RDWR);
        oldest->is_closing = true;
    }
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;
    struct client *client = *slot;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        for (client = server->clients; client < server->clients + SLOTS && client->connection;)
            client++;
        if (client == server->clients + SLOTS)
            return;
        *client = (struct client){ .connection = connection, .last_active_ns = ct_now_ns() };
        *slot = client;
        close_oldest_if_crowded(server);
    } else if (client) {
        if (client->request.state)
            server->service->free_state(server->service->context, client->request.state);
        *client = (struct client){ 0 };
    }
}

static enum MHD_Result send_answer(struct MHD_Connection *connection, struct ct_http_answer answer,
                                   char *body, size_t size)
{
    struct MHD_Response *response =
        ct_check_alloc(MHD_create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, "Content-Type",
                            answer.content_type ? answer.content_type
                                                : "text/plain; charset=utf-8");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    if (answer.status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

/* NOLINTBEGIN(readability-non-const-parameter): the library's signature */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **begun)
/* NOLINTEND(readability-non-const-parameter) */
{
    (void)version, (void)upload;
    const struct ct_http_service *service = ((struct server *)context)->service;
    struct client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    bool only_reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (!client || *upload_size)
        return MHD_NO;
    /* The first call comes before the request is whole, and an answer would end the connection. */
    if (only_reads && !*begun) {
        *begun = client;
        return MHD_YES;
    }
    client->last_active_ns = ct_now_ns();
    client->request.path = path;
    client->request.seconds =
        MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds");
    client->request.after = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "after");
    char *bytes;
    size_t size;
    FILE *body = ct_check_alloc(open_memstream(&bytes, &size));
    struct ct_http_answer answer = { .status = MHD_HTTP_METHOD_NOT_ALLOWED };
    if (only_reads)
        answer = service->answer(service->context, &client->request, body);
    else
        fputs("This server only reads.\n", body);
    if (fclose(body) != 0)
        ct_out_of_memory();
    if (!answer.wait_ns)
        return send_answer(connection, answer, bytes, size);
    free(bytes);
    client->wake_ns = ct_now_ns() + answer.wait_ns;
    MHD_suspend_connection(connection);
    return MHD_YES;
}

static void wake_clients(struct server *server, uint64_t now)
{
    for (struct client *client = server->clients; client < server->clients + SLOTS; client++) {
        if (client->wake_ns && client->wake_ns <= now) {
            client->wake_ns = 0;
            MHD_resume_connection(client->connection);
        }
    }
}

static struct addrinfo *resolve(const char *address)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    bool has_brackets = colon && *address == '[' && colon[-1] == ']';
    char *host = colon && colon > address
                     ? ct_check_alloc(strndup(address + has_brackets,
                                              (size_t)(colon - address) - (has_brackets ? 2 : 0)))
                     : NULL;
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > LAST_PORT)
        ct_fail("--listen %s is not allowed; expected ADDRESS:PORT", address);
    struct addrinfo *found;
    int error = getaddrinfo(host ? host : "127.0.0.1", port,
                            &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (error)
        ct_fail("--listen %s: %s", address, gai_strerror(error));
    free(host);
    return found;
}

static int listen_on(const char *address)
{
    struct addrinfo *resolved = resolve(address);
    int fd = socket(resolved->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(fd, resolved->ai_addr, resolved->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, resolved->ai_addr, &resolved->ai_addrlen) != 0)
        ct_fail("cannot listen on %s: %s", address, strerror(errno));
    getnameinfo(resolved->ai_addr, resolved->ai_addrlen, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    ct_notice(resolved->ai_family == AF_INET6 ? "serving http://[%s]:%s/" : "serving http://%s:%s/",
              host, port);
    freeaddrinfo(resolved);
    return fd;
}

void ct_http_serve(const char *address, const struct ct_http_service *service)
{
    struct server server = { .service = service };
    signal(SIGPIPE, SIG_IGN);
    ct_catch_stop_signals();
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, &server,
        MHD_OPTION_LISTEN_SOCKET, listen_on(address), MHD_OPTION_CONNECTION_LIMIT, (unsigned)SLOTS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_CONNECTION,
        on_connection, &server, MHD_OPTION_END);
    if (!daemon)
        ct_fail("cannot serve on %s: %s", address, strerror(errno));
    while (!ct_stop_requested()) {
        MHD_run_wait(daemon, TICK_MS);
        wake_clients(&server, ct_now_ns());
        service->tick(service->context);
    }
    wake_clients(&server, UINT64_MAX);
    MHD_run(daemon);
    MHD_stop_daemon(daemon);
}
