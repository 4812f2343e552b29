/*
 * The watched processes as they were at each sample: their programs, threads and mappings. The
 * kernel's records keep this up to date, and /proc tells of what was there before them.
 */
#ifndef CT_CLI_LAUNCH_SCAN_PROCESSES_H
#define CT_CLI_LAUNCH_SCAN_PROCESSES_H

#include <linux/perf_event.h>

#include "catalog/codec_code.h"
#include "cli/launch/scan/code_files.h"
#include "cli/support/buffer.h"

/* What is kept of a process, from one exec to the next. */
struct ct_program {
    pid_t pid;
    const char *name;                 /* equal ones have equal pointers */
    const char *path;                 /* likewise; NULL if it is unknown */
    const struct ct_codec_code *code; /* if it is a compressor with its codec built in */
    unsigned direction;               /* by its arguments, if it is any compressor */
    bool has_glibc, has_comptrace, has_ended;
};

struct ct_process {
    pid_t id, parent;
    struct ct_program program;
    struct ct_program *kept;   /* a lasting copy, once it has been asked for */
    struct ct_buffer mappings; /* struct ct_mapping, by address */
    struct ct_code_file *generated_code;
    bool has_lost_first_thread;
    uint64_t losses; /* as in struct ct_processes, when /proc was last read */
};

/* Starts zeroed. */
struct ct_processes {
    struct ct_arena arena;
    struct ct_table strings;
    void *processes, *threads; /* for tsearch */
    struct ct_code_files files;
    uint64_t losses; /* of records; after each, /proc is asked again */
    /* One struct ct_program for each name of those that have a `code`, sampled or not. */
    struct ct_list compressors;
};

/* Takes any record but a sample. */
void ct_processes_update(struct ct_processes *processes, const struct perf_event_header *record);
/* After the last record. One of an exit may have been lost, or read while other threads lingered.
 */
void ct_find_ended_processes(struct ct_processes *processes);

/* `thread` is one of its threads. Valid until the next update. */
struct ct_process *ct_process_of(struct ct_processes *processes, pid_t pid, pid_t thread);
/* Reads it from /proc anew. */
void ct_process_refresh(struct ct_processes *processes, struct ct_process *process, pid_t thread);
void ct_forget_process(struct ct_processes *processes, pid_t pid);
const struct ct_program *ct_program_of(struct ct_processes *processes, struct ct_process *process);
/* With its file opened. NULL if there is no code at the address. */
const struct ct_mapping *ct_mapping_at(struct ct_processes *processes, struct ct_process *process,
                                       uint64_t address);

/* Folded as in the library, unless it is `program`; or NULL. Equal ones have equal pointers. */
const char *ct_thread_name_of(struct ct_processes *processes, pid_t id, const char *program);
/* Whether a record has told of its start, so that it is watched already. */
bool ct_has_seen_start_of(const struct ct_processes *processes, pid_t thread);

void ct_processes_free(struct ct_processes *processes);

#endif
