/* A read-only HTTP server on one thread, which no client can hold up. */
#ifndef CT_CLI_ENGINES_SERVER_HTTP_H
#define CT_CLI_ENGINES_SERVER_HTTP_H

#include <stdint.h>
#include <stdio.h>

struct ct_http_request {
    const char *path;
    const char *seconds, *after; /* the query's, or NULL */
    void *state;                 /* the handler's, while it waits */
};

struct ct_http_answer {
    unsigned status;
    const char *content_type; /* or NULL for plain text */
    uint64_t wait_ns;         /* if not 0, there is no answer yet: ask again after so long */
};

struct ct_http_service {
    struct ct_http_answer (*answer)(void *context, struct ct_http_request *request, FILE *body);
    /* For the state of a request whose client has left while it waited. */
    void (*free_state)(void *context, void *state);
    /* Called between requests, many times a second. */
    void (*tick)(void *context);
    void *context;
};

/* `address` is ADDRESS:PORT. It says where it listens, and serves until a stop signal. */
void ct_http_serve(const char *address, const struct ct_http_service *service);

#endif
