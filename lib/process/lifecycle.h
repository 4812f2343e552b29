#ifndef CT_PROCESS_LIFECYCLE_H
#define CT_PROCESS_LIFECYCLE_H

/* Registers the handlers that give a forked child its own state. The constructor does, as a rule.
 */
void ct_watch_forks(void);

#endif
