/* For subcommands that go on until a signal stops them, and must then finish cleanly. */
#ifndef CT_CLI_SUPPORT_STOP_SIGNALS_H
#define CT_CLI_SUPPORT_STOP_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

/* From here on, SIGINT, SIGTERM and SIGHUP only request a stop. */
void ct_catch_stop_signals(void);
bool ct_stop_requested(void);

/* Waits for a time of ct_now_ns, or for input on `fd` unless that is -1. False if stopped. */
bool ct_wait_until(uint64_t time_ns, int fd);

#endif
