/* Borrows a thread of the host, and has it load the library if that is not there yet. */
#ifndef CT_CLI_LAUNCH_ATTACH_LOADING_H
#define CT_CLI_LAUNCH_ATTACH_LOADING_H

#include "cli/launch/attach/attachment.h"
#include "cli/launch/attach/borrow.h"
#include "cli/launch/attach/remote_stack.h"

/*
 * Returns the address of its ct_attach_function, or 0. Give the thread back in any case. Only
 * inside ct_run_as_tracer.
 */
uintptr_t ct_borrow_and_load(struct ct_attachment *attachment, struct ct_remote_unwinder *unwinder,
                             struct ct_borrowed_thread *thread);

/* Waits for the calls that are queued. Fails the host if they take too long, or it ends. */
enum ct_agent_event ct_await_calls(struct ct_borrowed_thread *thread);

#endif
