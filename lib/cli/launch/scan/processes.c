#include "cli/launch/scan/processes.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/launch/scan/tasks.h"

enum { ARGUMENTS_SIZE = 1024, PATH_SIZE = 64 };

/* Like struct ct_process, it starts with the id that the trees go by. */
struct thread {
    pid_t id;
    const char *name, *folded_name;
    bool has_start_record;
};

/* The bodies of the records, from linux/perf_event.h. */
struct task_record {
    pid_t pid, parent_pid, thread, parent_thread;
};

struct name_record {
    pid_t pid, thread;
    char name[];
};

struct mapping_record {
    pid_t pid, thread;
    uint64_t start, size, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

static int compare_ids(const void *first, const void *second)
{
    return *(const pid_t *)first - *(const pid_t *)second;
}

static void *find(void *const *tree, pid_t id)
{
    void **node = tfind(&id, tree, compare_ids);
    return node ? *node : NULL;
}

static void *find_or_add(void **tree, pid_t id, size_t size)
{
    pid_t *item = find(tree, id);
    if (!item) {
        *(item = ct_check_alloc(calloc(1, size))) = id;
        ct_check_alloc(tsearch(item, tree, compare_ids));
    }
    return item;
}

/* NULL if it was not there. */
static void *take_out(void **tree, pid_t id)
{
    void *item = find(tree, id);
    tdelete(&id, tree, compare_ids);
    return item;
}

static const char *intern(struct ct_processes *processes, const char *text, size_t size)
{
    return ct_intern(&processes->arena, &processes->strings, text, size)->key;
}

/* NULL for what is no file's, such as [vdso] or //anon. */
static const char *path_of(struct ct_processes *processes, const char *name)
{
    static const char deleted[] = " (deleted)";
    size_t size = strlen(name), suffix = strlen(deleted);
    if (size > suffix && strcmp(name + size - suffix, deleted) == 0)
        size -= suffix;
    return name[0] == '/' && name[1] != '/' ? intern(processes, name, size) : NULL;
}

/* ---- Programs ---- */

static void end_program(struct ct_process *process)
{
    if (process->kept) {
        *process->kept = process->program;
        process->kept->has_ended = true;
    }
    process->kept = NULL;
}

/* Only then has it loaded its libraries, and shown whether its codec is among them. */
static void note_compressor(struct ct_processes *processes, struct ct_process *process)
{
    bool is_new = process->program.code;
    for (size_t i = 0; i < processes->compressors.count && is_new; i++)
        is_new =
            ((struct ct_program *)processes->compressors.items[i])->name != process->program.name;
    if (is_new)
        ct_append(&processes->arena, &processes->compressors, ct_program_of(processes, process));
}

void ct_forget_process(struct ct_processes *processes, pid_t pid)
{
    struct ct_process *process = take_out(&processes->processes, pid);
    if (!process)
        return;
    note_compressor(processes, process);
    end_program(process);
    free(process->mappings.bytes);
    free(process);
}

/* A server may have written its state over its arguments. */
static void identify(struct ct_processes *processes, struct ct_process *process, const char *path,
                     pid_t thread)
{
    struct ct_program *program = &process->program;
    const char *file_name = ct_base_name(path);
    program->path = path;
    program->code = ct_code_of_program(file_name);
    char arguments[ARGUMENTS_SIZE];
    size_t size = !program->name || program->code
                      ? ct_read_task_file(thread, "cmdline", arguments, sizeof arguments)
                      : 0;
    const char *name = program->name;
    if (!name)
        name = size && *arguments && !strchr(arguments, ' ') ? ct_base_name(arguments) : file_name;
    else if (strlen(name) == CT_THREAD_NAME_SIZE - 1 && ct_starts_with(file_name, name))
        name = file_name; /* the kernel has cut it short */
    program->name = intern(processes, name, strlen(name));
    program->direction =
        size && program->code ? ct_direction_of_arguments(arguments, size) : CT_UNKNOWN_DIRECTION;
}

static void note_library(struct ct_program *program, const char *path)
{
    const char *name = ct_base_name(path);
    const struct ct_codec_info *codec = ct_codec_in_library(name);
    program->has_glibc |= ct_starts_with(name, "libc.so.6") || ct_starts_with(name, "libc-2.");
    program->has_comptrace |= ct_starts_with(name, "libcomptrace");
    if (codec && program->code && strcmp(codec->name, program->code->codec) == 0)
        program->code = NULL;
}

const struct ct_program *ct_program_of(struct ct_processes *processes, struct ct_process *process)
{
    if (!process->kept)
        process->kept = ct_alloc(&processes->arena, sizeof *process->kept);
    process->program.pid = process->id;
    *process->kept = process->program;
    return process->kept;
}

/* ---- Mappings ---- */

static struct ct_mapping *mappings_of(const struct ct_process *process, size_t *count)
{
    *count = process->mappings.size / sizeof(struct ct_mapping);
    return (struct ct_mapping *)process->mappings.bytes;
}

static size_t first_ending_after(const struct ct_process *process, uint64_t address)
{
    size_t low = 0, high;
    const struct ct_mapping *mappings = mappings_of(process, &high);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* No record tells of unmapping, so a new mapping cuts away those that it covers. */
static void add_mapping(struct ct_process *process, struct ct_mapping added)
{
    struct ct_mapping pieces[3];
    size_t first = first_ending_after(process, added.start), end = first, count, used = 0;
    ct_buffer_room(&process->mappings, sizeof pieces);
    struct ct_mapping *mappings = mappings_of(process, &count);
    while (end < count && mappings[end].start < added.end)
        end++;
    if (end > first && mappings[first].start < added.start) {
        pieces[used] = mappings[first];
        pieces[used++].end = added.start;
    }
    pieces[used++] = added;
    if (end > first && mappings[end - 1].end > added.end) {
        pieces[used] = mappings[end - 1];
        pieces[used].file_offset += added.end - pieces[used].start;
        pieces[used++].start = added.end;
    }
    memmove(mappings + first + used, mappings + end, (count - end) * sizeof added);
    memcpy(mappings + first, pieces, used * sizeof added);
    process->mappings.size = (count - (end - first) + used) * sizeof added;
    if (added.path)
        note_library(&process->program, added.path);
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void add_line_of_maps(struct ct_processes *processes, struct ct_process *process, char *line)
{
    struct ct_mapping mapping = { .start = strtoull(line, &line, 16) };
    mapping.end = strtoull(line + 1, &line, 16);
    if (strlen(line) < sizeof " r-xp" || line[3] != 'x')
        return;
    mapping.file_offset = strtoull(line + strlen(" r-xp"), &line, 16);
    unsigned major = (unsigned)strtoul(line, &line, 16);
    mapping.device = makedev(major, (unsigned)strtoul(line + 1, &line, 16));
    mapping.inode = strtoull(line, &line, 10);
    line[strcspn(line, "\n")] = '\0';
    mapping.path = path_of(processes, line + strspn(line, " "));
    add_mapping(process, mapping);
}

void ct_process_refresh(struct ct_processes *processes, struct ct_process *process, pid_t thread)
{
    char name[PATH_SIZE], target[PATH_MAX] = "", *line = NULL;
    process->losses = processes->losses;
    snprintf(name, sizeof name, "/proc/%d/exe", thread);
    const char *path =
        readlink(name, target, sizeof target - 1) > 0 ? path_of(processes, target) : NULL;
    if (path && path != process->program.path) {
        end_program(process);
        process->program = (struct ct_program){ .direction = CT_UNKNOWN_DIRECTION };
        process->mappings.size = 0;
        identify(processes, process, path, thread);
    }
    snprintf(name, sizeof name, "/proc/%d/maps", thread);
    FILE *maps = fopen(name, "re");
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
        add_line_of_maps(processes, process, line);
    if (maps)
        fclose(maps);
    free(line);
}

struct ct_process *ct_process_of(struct ct_processes *processes, pid_t pid, pid_t thread)
{
    bool is_new = !find(&processes->processes, pid);
    struct ct_process *process = find_or_add(&processes->processes, pid, sizeof *process);
    if (is_new)
        process->program.direction = CT_UNKNOWN_DIRECTION;
    if (is_new || process->losses != processes->losses)
        ct_process_refresh(processes, process, thread);
    return process;
}

const struct ct_mapping *ct_mapping_at(struct ct_processes *processes, struct ct_process *process,
                                       uint64_t address)
{
    size_t count, index = first_ending_after(process, address);
    struct ct_mapping *mappings = mappings_of(process, &count);
    if (index == count || address < mappings[index].start)
        return NULL;
    struct ct_mapping *mapping = &mappings[index];
    if (!mapping->path && !process->generated_code)
        process->generated_code = ct_generated_code_of(&processes->files, process->id);
    if (!mapping->file)
        mapping->file = mapping->path ? ct_open_code_file(&processes->files, mapping, process->id,
                                                          process->parent)
                                      : process->generated_code;
    return mapping;
}

/* ---- Threads ---- */

static void name_thread(struct ct_processes *processes, pid_t id, const char *name)
{
    struct thread *thread = find_or_add(&processes->threads, id, sizeof *thread);
    char folded[CT_THREAD_NAME_SIZE];
    snprintf(folded, sizeof folded, "%s", name);
    thread->name = intern(processes, folded, strlen(folded));
    ct_fold_thread_name(folded);
    thread->folded_name = intern(processes, folded, strlen(folded));
}

static struct thread named_thread(struct ct_processes *processes, pid_t thread)
{
    const struct thread *known = find(&processes->threads, thread);
    struct ct_task task;
    if (!(known && known->name) && ct_read_task(thread, &task)) {
        name_thread(processes, thread, task.name);
        known = find(&processes->threads, thread);
    }
    return known ? *known : (struct thread){ 0 };
}

const char *ct_thread_name_of(struct ct_processes *processes, pid_t id, const char *program)
{
    struct thread thread = named_thread(processes, id);
    bool is_programs =
        thread.name && program && strncmp(thread.name, program, CT_THREAD_NAME_SIZE - 1) == 0;
    return is_programs ? thread.name : thread.folded_name;
}

bool ct_has_seen_start_of(const struct ct_processes *processes, pid_t thread)
{
    const struct thread *known = find(&processes->threads, thread);
    return known && known->has_start_record;
}

/* ---- Records ---- */

static void on_fork(struct ct_processes *processes, const struct task_record *record)
{
    struct thread creator = named_thread(processes, record->parent_thread);
    struct thread *thread = find_or_add(&processes->threads, record->thread, sizeof *thread);
    *thread = (struct thread){ record->thread, creator.name, creator.folded_name, true };
    if (record->pid == record->parent_pid)
        return;
    ct_forget_process(processes, record->pid);
    const struct ct_process *parent =
        ct_process_of(processes, record->parent_pid, record->parent_thread);
    struct ct_process *child = find_or_add(&processes->processes, record->pid, sizeof *child);
    child->parent = parent->id;
    child->program = parent->program;
    child->losses = parent->losses;
    if (parent->mappings.size)
        ct_buffer_add(&child->mappings, parent->mappings.bytes, parent->mappings.size);
}

static void on_thread_exit(struct ct_processes *processes, const struct task_record *record)
{
    free(take_out(&processes->threads, record->thread));
    struct ct_process *process = find(&processes->processes, record->pid);
    if (!process)
        return;
    /* The first thread may end before the others, and is counted until they have. */
    process->has_lost_first_thread |= record->thread == record->pid;
    if (process->has_lost_first_thread && ct_task_status(record->pid, "Threads") <= 1)
        ct_forget_process(processes, record->pid);
}

static void on_exec(struct ct_processes *processes, const struct name_record *record)
{
    const struct ct_process *before = find(&processes->processes, record->pid);
    pid_t parent = before ? before->parent : 0;
    ct_forget_process(processes, record->pid);
    struct ct_process *process = find_or_add(&processes->processes, record->pid, sizeof *process);
    process->parent = parent;
    process->program.name = intern(processes, record->name, strlen(record->name));
    process->program.direction = CT_UNKNOWN_DIRECTION;
    process->losses = processes->losses;
}

static void on_mapping(struct ct_processes *processes, const struct mapping_record *record)
{
    /* One that is not known yet has this in its /proc. */
    struct ct_process *process = find(&processes->processes, record->pid);
    if (!process)
        return;
    struct ct_mapping mapping = { .start = record->start,
                                  .end = record->start + record->size,
                                  .file_offset = record->file_offset,
                                  .device = makedev(record->major, record->minor),
                                  .inode = record->inode,
                                  .path = path_of(processes, record->path) };
    /* After an exec, the program is mapped first. */
    if (mapping.path && process->program.name && !process->program.path)
        identify(processes, process, mapping.path, record->thread);
    add_mapping(process, mapping);
}

void ct_processes_update(struct ct_processes *processes, const struct perf_event_header *record)
{
    const void *body = record + 1;
    const struct task_record *task = body;
    const struct name_record *named = body;
    switch (record->type) {
    case PERF_RECORD_FORK:
        on_fork(processes, task);
        break;
    case PERF_RECORD_EXIT:
        on_thread_exit(processes, task);
        break;
    case PERF_RECORD_COMM:
        name_thread(processes, named->thread, named->name);
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            on_exec(processes, named);
        break;
    case PERF_RECORD_MMAP2:
        on_mapping(processes, body);
        break;
    case PERF_RECORD_LOST:
        processes->losses++;
        break;
    default:
        break;
    }
}

static void end_if_gone(const void *node, VISIT visit, void *processes)
{
    struct ct_process *process = *(struct ct_process *const *)node;
    struct ct_task task;
    if ((visit != postorder && visit != leaf) ||
        (ct_read_task(process->id, &task) &&
         (!task.is_zombie || ct_task_status(process->id, "Threads") > 1)))
        return;
    note_compressor(processes, process);
    end_program(process);
}

void ct_find_ended_processes(struct ct_processes *processes)
{
    twalk_r(processes->processes, end_if_gone, processes);
}

static void free_process(void *process)
{
    free(((struct ct_process *)process)->mappings.bytes);
    free(process);
}

void ct_processes_free(struct ct_processes *processes)
{
    tdestroy(processes->processes, free_process);
    tdestroy(processes->threads, free);
    ct_code_files_free(&processes->files);
    ct_arena_free(&processes->arena);
}
