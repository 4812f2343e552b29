/* What the subcommands that follow a live file share. */
#ifndef CT_CLI_INPUT_WATCH_H
#define CT_CLI_INPUT_WATCH_H

#include "profile/layout.h"

/* Maps the file, or ends the command. */
void ct_open_live(struct ct_profile *profile, const char *path, bool writable);

/* From here on, SIGINT, SIGTERM and SIGHUP only ask the command to stop. */
void ct_catch_stop_signals(void);
bool ct_must_stop(void);
/* Waits for a time of ct_now_ns, or for input on `fd` unless that is -1. False if asked to stop. */
bool ct_wait_until(uint64_t time_ns, int fd);

#endif
