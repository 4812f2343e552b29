/* The files that samples fall in. Each is opened once, and stays open whatever becomes of it. */
#ifndef CT_CLI_LAUNCH_SCAN_CODE_FILES_H
#define CT_CLI_LAUNCH_SCAN_CODE_FILES_H

#include <sys/stat.h>

#include "cli/symbols/unwind_rules.h"

struct ct_code_file {
    struct ct_module module; /* its path is as the process sees it, and NULL for generated code */
    const char *root;        /* through which it was found */
    int fd;                  /* -1 if it could not be read, or has been overwritten since */
    struct stat status;
    Elf *elf;
    void *image;
    struct ct_elf_file bytes;
    Elf64_Phdr *segments; /* a copy, so that a known address is found without touching the file */
    size_t segment_count;
    Dwarf_CFI *cfi;
    struct ct_go_table go;
    struct ct_table points_by_offset;
    struct ct_list points; /* struct ct_code_point */
    void *notes;           /* the caller's */
};

/* An address on a stack. */
struct ct_code_point {
    struct ct_code_file *file;
    uint64_t offset; /* as in struct comptrace_frame */
    struct ct_frame_rule rule;
    void *notes; /* the caller's */
};

/* Executable memory of a process. */
struct ct_mapping {
    uint64_t start, end, file_offset, device, inode;
    const char *path;          /* NULL if it has no file */
    struct ct_code_file *file; /* NULL until a sample falls in it */
};

/* Starts zeroed. */
struct ct_code_files {
    struct ct_arena arena;
    struct ct_table by_identity;
    struct ct_list list;
    size_t point_count;
};

/* If the process has ended, the file is sought where `relative` sees it, such as its parent. */
struct ct_code_file *ct_open_code_file(struct ct_code_files *files,
                                       const struct ct_mapping *mapping, pid_t pid, pid_t relative);
/* For a process's code that is in no file. */
struct ct_code_file *ct_generated_code_of(struct ct_code_files *files, pid_t pid);

/* False if it is unreadable. One that was overwritten becomes so, since reading it could crash. */
bool ct_code_file_is_intact(struct ct_code_file *file);

/* Releases the pages that were read, if they have become many, and returns whether it did. */
bool ct_limit_mapped_pages(const struct ct_code_files *files);
enum { CT_POINTS_BETWEEN_LIMITS = 256 };

/* For a return address in a mapping that has its file. */
struct ct_code_point *ct_code_point_at(struct ct_code_files *files,
                                       const struct ct_mapping *mapping, uint64_t address);

void ct_code_files_free(struct ct_code_files *files);

#endif
