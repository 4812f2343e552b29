/* Switches profiling on and off in a process that has passed the checks, and needs the library. */
#ifndef CT_CLI_LAUNCH_ATTACH_SWITCHING_H
#define CT_CLI_LAUNCH_ATTACH_SWITCHING_H

#include "cli/launch/attach/attachment.h"

bool ct_switch_on(struct ct_attachment *attachment);
/* The host need not be stopped for it, or even be alive. The profile stays readable. */
void ct_switch_off(struct ct_attachment *attachment);
/* After that, gives the profile's memory back, the host's share too. */
void ct_discard_profile(struct ct_attachment *attachment);

#endif
