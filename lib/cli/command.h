/* What the subcommands share. */
#ifndef CT_CLI_COMMAND_H
#define CT_CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

enum { CT_EXIT_BAD_INPUT = 2 };

/* Each takes its own name as argv[0], and returns the exit status. */
int ct_run_command(int argc, char **argv);
int ct_report_command(int argc, char **argv);

/* Prints "comptrace: ..." on stderr, made printable. Returns false, for the caller to pass on. */
__attribute__((format(printf, 1, 2))) bool ct_complain(const char *format, ...);

/* Explains what getopt_long meant by returning ':' or '?'. */
void ct_complain_of_flag(int result, char **argv);

/* The command exits when it runs out of memory. */
void *ct_checked(void *allocation);
__attribute__((format(printf, 1, 2))) char *ct_format(const char *format, ...);

#endif
