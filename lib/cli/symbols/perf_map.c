#include "cli/symbols/perf_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"
#include "cli/symbols/ranges.h"
#include "cli/symbols/v8.h"

enum {
    LINE_SIZE = 1024,       /* the rest of a longer one is left out */
    LONGEST_LINE = 1 << 20, /* after which the file is not a map */
    START_TIME_FIELD = 22,  /* of /proc/PID/stat */
    START_TIME_ERROR_MS = 1000
};

/* An instruction that some frame is at. */
struct place {
    struct ct_code_range code;
    const struct comptrace_frame *frame; /* or NULL */
};

/* 0 unless the path is that of a map. */
static long pid_in(const char *path)
{
    if (strncmp(path, CT_PERF_MAP_PREFIX, strlen(CT_PERF_MAP_PREFIX)) != 0)
        return 0;
    const char *number = path + strlen(CT_PERF_MAP_PREFIX);
    return strcmp(number + strspn(number, "0123456789"), CT_PERF_MAP_SUFFIX) == 0
               ? strtol(number, NULL, 10)
               : 0;
}

bool ct_is_perf_map(const struct comptrace_module *module)
{
    return ct_module_stamp(module).unix_ms && pid_in(module->path);
}

/* When the process that has this pid now was started, or 0 if there is none. */
static uint64_t process_start_ms(const char *root, long pid)
{
    char *path = ct_asprintf("%s/proc/%ld/stat", root, pid), text[LINE_SIZE] = "";
    int fd = ct_open_regular_file(path, 0);
    free(path);
    if (fd < 0)
        return 0;
    /* The second field is the program's name, which may hold anything. */
    const char *field = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    uint64_t boot_ms = (ct_unix_ns() - ct_clock_ns(CLOCK_BOOTTIME)) / CT_NS_PER_MS;
    return field ? boot_ms + strtoull(field, NULL, 10) * 1000 / (uint64_t)sysconf(_SC_CLK_TCK) : 0;
}

/* It must be the owner's, and last written while the pid is known to have been the process's. */
static bool is_written_by_process(const char *root, const struct comptrace_module *module,
                                  const struct stat *status, uint64_t unix_ns)
{
    struct ct_file_stamp stamp = ct_module_stamp(module);
    uint64_t written_ms = ct_timespec_ns(status->st_mtim) / CT_NS_PER_MS;
    uint64_t started_ms = process_start_ms(root, pid_in(module->path));
    bool is_running = started_ms && started_ms <= stamp.unix_ms + START_TIME_ERROR_MS;
    return status->st_uid == stamp.owner && written_ms >= stamp.unix_ms &&
           (is_running ||
            (written_ms <= unix_ns / CT_NS_PER_MS && (!started_ms || written_ms < started_ms)));
}

static int open_map(const struct ct_search_paths *paths, const struct comptrace_module *module,
                    uint64_t unix_ns)
{
    const char *name = ct_base_name(module->path);
    char *folder = ct_path_under(ct_sysroot(paths), "/tmp");
    char *path = ct_asprintf("%s/%s", folder, name);
    struct stat status;
    int fd = ct_open_regular_file(path, O_NOFOLLOW);
    if (fd >= 0 && (fstat(fd, &status) != 0 ||
                    !is_written_by_process(ct_sysroot(paths), module, &status, unix_ns))) {
        close(fd);
        fd = -1;
    }
    /* A copy has another owner and time, so there it is the user who vouches for it. */
    for (size_t i = 0; fd < 0 && i < paths->debug_directory_count; i++) {
        free(path);
        path = ct_asprintf("%s/%s", paths->debug_directories[i], name);
        fd = ct_open_regular_file(path, 0);
    }
    free(path);
    free(folder);
    return fd;
}

/* Without its end. False after the last one. */
static bool read_line(FILE *file, char line[LINE_SIZE])
{
    size_t length = 0;
    int character;
    while ((character = length < LONGEST_LINE ? getc_unlocked(file) : EOF) != EOF &&
           character != '\n')
        if (length++ < LINE_SIZE - 1)
            line[length - 1] = (char)character;
    length = CT_MIN(length, LINE_SIZE - 1);
    line[length && line[length - 1] == '\r' ? length - 1 : length] = '\0';
    return character == '\n';
}

/* With or without 0x. Moves past it and the blanks that must follow. */
static bool read_hex(char **text, uint64_t *number)
{
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, text, 16);
    size_t blanks = strspn(*text, " \t");
    *text += blanks;
    return blanks;
}

static const struct comptrace_frame *frame_named(struct ct_perf_map *map, struct ct_arena *arena,
                                                 const char *name)
{
    struct ct_entry *entry = ct_intern(arena, &map->frames_by_name, name, strlen(name));
    if (!entry->value) {
        struct comptrace_frame *frame = entry->value = ct_alloc(arena, sizeof *frame);
        if (ct_read_v8_name(arena, name, frame))
            map->is_of_v8 = true;
        else
            frame->function = entry->key;
    }
    return entry->value;
}

/* A JIT reuses the room of code that it has dropped, so a line replaces the earlier ones. */
static void apply_line(struct ct_perf_map *map, struct ct_arena *arena, char *line)
{
    uint64_t start, size;
    if (!read_hex(&line, &start) || !read_hex(&line, &size) || !*line)
        return;
    for (size_t i = ct_ranges_count_below(&map->places, start); i < map->places.count; i++) {
        struct place *place = map->places.items[i];
        if (place->code.start - start >= size)
            break;
        place->frame = frame_named(map, arena, line);
    }
}

static void apply_file(struct ct_perf_map *map, struct ct_arena *arena, FILE *file)
{
    char line[LINE_SIZE];
    for (bool has_more = true; has_more;) {
        has_more = read_line(file, line);
        apply_line(map, arena, line);
    }
}

/* Adds the places that are new, and says whether all have names. */
static bool add_places(struct ct_perf_map *map, struct ct_arena *arena,
                       const struct ct_list *frames)
{
    const struct ct_list sorted = map->places;
    bool are_named = true;
    for (size_t i = 0; i < frames->count; i++) {
        uint64_t return_address = ((const struct comptrace_frame *)frames->items[i])->offset;
        const struct place *place = ct_ranges_find(&sorted, return_address - 1);
        are_named &= place && place->frame;
        if (!place)
            ct_ranges_add(
                arena, &map->places,
                &(struct place){ .code = { .start = return_address - 1, .end = return_address } },
                sizeof *place);
    }
    if (map->places.count > sorted.count) {
        ct_ranges_sort(arena, &map->places);
        map->read_size = 0;
    }
    return are_named;
}

bool ct_perf_map_read(struct ct_perf_map *map, struct ct_arena *arena,
                      const struct ct_search_paths *paths, const struct ct_list *frames,
                      uint64_t unix_ns)
{
    if (add_places(map, arena, frames))
        return true;
    const struct comptrace_frame *first = frames->items[0];
    int fd = open_map(paths, first->module, unix_ns);
    if (fd < 0)
        return false;
    FILE *file = ct_check_alloc(fdopen(fd, "r"));
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size != map->read_size) {
        apply_file(map, arena, file);
        map->read_size = status.st_size;
    }
    fclose(file);
    return true;
}

struct ct_frame ct_perf_map_frame(const struct ct_perf_map *map, uint64_t return_address)
{
    const struct place *place = ct_ranges_find(&map->places, return_address - 1);
    if (place && place->frame)
        return (struct ct_frame){ .public = *place->frame };
    /* V8 lists every function, but not the copy of its builtins that compiled code calls. */
    return (struct ct_frame){ .public.function =
                                  map->is_of_v8 && map->read_size ? CT_V8_BUILTIN : NULL };
}
