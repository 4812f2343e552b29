/*
 * From glibc 2.34, any dlopen can deadlock with two other threads. One is in setuid or its like,
 * holds the list of threads, and waits for a thread that the other is creating. That one waits for
 * the loader, which waits for the list.
 */
#ifndef CT_CLI_LAUNCH_ATTACH_SETUID_DEADLOCK_H
#define CT_CLI_LAUNCH_ATTACH_SETUID_DEADLOCK_H

#include "cli/launch/attach/borrow.h"

/*
 * If the borrowed thread is caught so, ends the first thread's wait. The new thread still gets the
 * new ids: its creator is given them before it can go on.
 */
void ct_break_setuid_deadlock(const struct ct_borrowed_thread *thread);

#endif
