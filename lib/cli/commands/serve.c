/* comptrace serve */
#include <limits.h>

#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/engines/server/routes.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace serve [OPTION]... PROFILE...\n"
    "Serves the sum of the profiles over HTTP, reading them again for each request.\n"
    "It changes nothing, and asks for no password.\n\n"
    "  --listen ADDRESS:PORT  default 127.0.0.1:9747; port 0 takes a free "
    "one\n" CT_SYMBOL_FLAGS_HELP "\n"
    "Routes:\n"
    "  /                         the live page: rates of the last minutes, and totals\n"
    "  /report                   the HTML report, which / is too if no profile is live\n"
    "  /profile.json             a saved profile\n"
    "  /debug/pprof/compression  pprof\n"
    "  /metrics                  the exact totals, for Prometheus\n"
    "All but the last take ?seconds=N, up to 300, for the change over those seconds.\n\n"
    "Example:\n"
    "  comptrace serve /dev/shm/web.live &\n"
    "  go tool pprof -top 'http://127.0.0.1:9747/debug/pprof/compression?seconds=10'\n";

enum { FLAG_LISTEN = 0x100 };

static int serve_main(int argc, char **argv)
{
    static const struct option flags[] = {
        CT_HELP_FLAG, CT_FLAG("listen", FLAG_LISTEN), CT_SYMBOL_FLAGS, { 0 }
    };
    const char *address = "127.0.0.1:9747";
    struct ct_symbolizer symbolizer = { 0 };
    for (int flag; (flag = ct_next_flag(argc, argv, ":h", flags, help));) {
        if (flag == FLAG_LISTEN)
            address = optarg;
        else
            ct_read_symbol_flag(&symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 1, INT_MAX, "PROFILE...");
    bool done = ct_serve_profiles(address, argv + optind, &symbolizer);
    ct_symbolizer_free(&symbolizer);
    return done ? 0 : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_serve_subcommand = {
    .name = "serve",
    .purpose = "answer HTTP with a live page, pprof, metrics and JSON",
    .main = serve_main,
};
