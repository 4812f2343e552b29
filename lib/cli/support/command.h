/* What the subcommands share. */
#ifndef CT_CLI_SUPPORT_COMMAND_H
#define CT_CLI_SUPPORT_COMMAND_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

enum { CT_EXIT_FAILED_CHECK = 1, CT_EXIT_BAD_INPUT = 2 };

/* Each takes its own name as argv[0], and returns the exit status. */
int ct_run_command(int argc, char **argv);
int ct_report_command(int argc, char **argv);
int ct_doctor_command(int argc, char **argv);
int ct_ctl_command(int argc, char **argv);
int ct_top_command(int argc, char **argv);
int ct_tail_command(int argc, char **argv);
int ct_save_command(int argc, char **argv);
int ct_serve_command(int argc, char **argv);
int ct_record_command(int argc, char **argv);
int ct_replay_command(int argc, char **argv);
int ct_advise_command(int argc, char **argv);
int ct_diff_command(int argc, char **argv);
int ct_merge_command(int argc, char **argv);
int ct_export_command(int argc, char **argv);
int ct_query_command(int argc, char **argv);

/* Prints "comptrace: ..." on stderr, made printable. Returns false, for the caller to pass on. */
__attribute__((format(printf, 1, 2))) bool ct_complain(const char *format, ...);

/* The same, and exits with CT_EXIT_BAD_INPUT. */
__attribute__((format(printf, 1, 2))) _Noreturn void ct_fail(const char *format, ...);

/* Complains of a negative errno value from writing `path`, or stdout if that is NULL. */
bool ct_was_written(int error, const char *path);

/* Makes a folder to write in, with its parents, or ends the command. */
void ct_make_folder(const char *path);

/* A copy that is safe to print, to be freed. */
char *ct_printable(const char *string);

/* The command exits when it runs out of memory. */
void *ct_checked(void *allocation);
void *ct_take(struct ct_arena *arena, size_t size);
void ct_push(struct ct_arena *arena, struct ct_list *list, const void *item);
struct ct_entry *ct_intern(struct ct_arena *arena, struct ct_table *table, const void *key,
                           size_t key_size);
const char *ct_keep(struct ct_arena *arena, const char *string);
__attribute__((format(printf, 1, 2))) char *ct_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *ct_format_list(const char *format, va_list arguments);

#endif
