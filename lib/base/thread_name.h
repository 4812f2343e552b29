/* The name that the threads of one pool share. */
#ifndef CT_BASE_THREAD_NAME_H
#define CT_BASE_THREAD_NAME_H

/* The kernel cuts a longer name. */
enum { CT_THREAD_NAME_SIZE = 16 };

/* "flush-12" becomes "flush-*", "io[3]" becomes "io[*]", and "Thread-7 (send)" "Thread-*". */
void ct_fold_thread_name(char name[CT_THREAD_NAME_SIZE]);

#endif
