/*
 * A process that `comptrace attach` has loaded the library into. It is on only while the command
 * holds its lease: a word in a page that they share, which the kernel clears if the command dies.
 */
#ifndef CT_PROCESS_ATTACHMENT_H
#define CT_PROCESS_ATTACHMENT_H

#include "process/process.h"

/* Takes the command's options, profile and lease, and stays off. Returns 0 or -errno. */
int ct_attachment_begin(struct ct_attach_request *request);
/* After that has succeeded: switches on for as long as the lease lasts, or gives it up. */
int ct_attachment_end(bool switches_on);

/* Stops this thread until the command has done the step, or not at all if that is dead. */
void ct_pause_for_command(struct ct_attach_request *request, enum ct_attach_step step);

#endif
