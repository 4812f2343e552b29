/* Whether a process's seccomp filters let the library be loaded and run. */
#ifndef CT_CLI_LAUNCH_ATTACH_SECCOMP_FILTERS_H
#define CT_CLI_LAUNCH_ATTACH_SECCOMP_FILTERS_H

#include "cli/launch/attach/host.h"

/*
 * Reads the filters of a thread, which it stops for a moment, and works out what they would do to
 * our system calls, whatever their arguments. Only inside ct_run_as_tracer.
 */
bool ct_check_seccomp_filters(struct ct_host *host, pid_t id, bool reads_thread_names);

#endif
