/* Snapshots of this process's profile, and the one that is written at exit. */
#ifndef CT_CORE_OUTPUT_H
#define CT_CORE_OUTPUT_H

/* An exit handler; `unused` is ignored. */
void ct_write_at_exit(void *unused);

#endif
