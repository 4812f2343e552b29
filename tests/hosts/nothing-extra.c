/* Descriptors, threads, children and signal set-up stay as they were before any constructor. */
#include "host.h"

#include <dirent.h>

static struct state {
    char descriptors[4096], threads[256];
    void (*handlers[NSIG])(int);
    sigset_t blocked;
    stack_t signal_stack;
} at_start;

static void list_folder(const char *path, char *names, size_t size)
{
    DIR *folder = opendir(path);
    CHECK(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        snprintf(names + strlen(names), size - strlen(names), "%s ", entry->d_name);
    closedir(folder);
}

static void read_state(struct state *state)
{
    memset(state, 0, sizeof *state);
    list_folder("/proc/self/fd", state->descriptors, sizeof state->descriptors);
    list_folder("/proc/self/task", state->threads, sizeof state->threads);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            state->handlers[number] = action.sa_handler;
    }
    CHECK(sigprocmask(SIG_BLOCK, NULL, &state->blocked) == 0 &&
          sigaltstack(NULL, &state->signal_stack) == 0);
}

static void remember_start(void)
{
    read_state(&at_start);
}

static void (*const first_of_all)(void)
    __attribute__((used, section(".preinit_array"))) = remember_start;

int main(void)
{
    host_start();
    for (int round = 0; round < 10; round++) {
        struct state now;
        read_state(&now);
        CHECK(!strcmp(now.descriptors, at_start.descriptors) &&
              !strcmp(now.threads, at_start.threads));
        CHECK(!memcmp(now.handlers, at_start.handlers, sizeof now.handlers));
        CHECK(!memcmp(&now.blocked, &at_start.blocked, sizeof now.blocked));
        CHECK(now.signal_stack.ss_sp == at_start.signal_stack.ss_sp);
        CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
        host_compress(NULL, 50);
    }
    /* Nor has libunwind become visible, to replace the C++ runtime's unwinder. */
    CHECK(!dlopen("libunwind.so.8", RTLD_NOW | RTLD_NOLOAD) &&
          !dlopen("liblzma.so.5", RTLD_NOW | RTLD_NOLOAD));
    return host_finish();
}
