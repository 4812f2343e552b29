/* The threads that a codec starts inside a call. Their CPU time goes to their context's calls. */
#ifndef CT_PROCESS_WORKERS_H
#define CT_PROCESS_WORKERS_H

#include "process/process.h"

/* On the thread that has just started `worker`. False if there is no room. */
bool ct_workers_add(const void *context, pthread_t worker);

/* Whether the calling thread is one of them. */
bool ct_is_known_worker(void);

bool ct_has_known_workers(const void *context);

/*
 * Their CPU time since it was last collected. That takes a system call for each thread, so unless
 * `is_urgent` it is done only now and then.
 */
uint64_t ct_workers_collect(const void *context, uint64_t now_ns, bool is_urgent);

/* In a forked child, which has none of the threads. */
void ct_workers_forget(void);

#endif
