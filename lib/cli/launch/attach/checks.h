/* What is found out, and refused, before anything in a process is changed. */
#ifndef CT_CLI_LAUNCH_ATTACH_CHECKS_H
#define CT_CLI_LAUNCH_ATTACH_CHECKS_H

#include "cli/launch/attach/attachment.h"

/* Opens the host, which is to be closed in any case. */
bool ct_check_attachment(struct ct_attachment *attachment, pid_t pid,
                         const struct ct_attach_settings *settings);

/* The live file's path for the host: without /proc/PID/root, which leads into a container. */
const char *ct_live_path_in_host(const char *path);
/* Once it has been made. */
bool ct_check_live_file(struct ct_attachment *attachment);

#endif
