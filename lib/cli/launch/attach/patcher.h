/* Changes the code of a running process, while none of its threads runs or is inside that code. */
#ifndef CT_CLI_LAUNCH_ATTACH_PATCHER_H
#define CT_CLI_LAUNCH_ATTACH_PATCHER_H

#include "cli/launch/attach/remote_stack.h"
#include "config/attach_request.h"

/* `stopped` is a thread that we hold already, and that is in none of the functions. */
bool ct_write_patches(struct ct_host *host, struct ct_remote_unwinder *unwinder, pid_t stopped,
                      const struct ct_patch *patches, size_t count);

/* Past the first byte of one, where no instruction will begin any more. */
bool ct_is_inside_patch(const struct ct_patch *patches, size_t count, uintptr_t address);

#define CT_THREAD_STAYED "a thread stayed inside the code that had to change. Try again"

#endif
