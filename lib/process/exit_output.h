/* The profile that is saved at exit, or the summary that is printed. */
#ifndef CT_PROCESS_EXIT_OUTPUT_H
#define CT_PROCESS_EXIT_OUTPUT_H

/* An exit handler; `unused` is ignored. */
void ct_write_at_exit(void *unused);

#endif
