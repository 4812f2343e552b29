/* Snapshots of this process's profile, and the one that is written at exit. */
#ifndef CT_API_SNAPSHOT_H
#define CT_API_SNAPSHOT_H

/* An exit handler; `unused` is ignored. */
void ct_write_at_exit(void *unused);

#endif
