#include "cli/launch/target.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/support/child.h"
#include "cli/support/memory.h"
#include "cli/support/strings.h"

enum { INTERPRETER_LIMIT = 8, SHEBANG_SIZE = 256 };

/* `name` is the path as the process sees it. Returns NULL, or what went wrong. */
static const char *add_binary(struct ct_target *target, const char *path, const char *name)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    struct ct_binary *binary = ct_alloc(&target->arena, sizeof *binary);
    binary->name = ct_copy_string(&target->arena, ct_base_name(name));
    binary->path = ct_copy_string(&target->arena, name);
    bool is_program = !target->binaries.count;
    bool is_elf = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && ct_read_binary(fd, binary);
    if (is_elf) {
        char *root = target->pid ? ct_asprintf("/proc/%d/root", target->pid) : NULL;
        ct_read_named_copies(&target->arena, fd, root ? root : "", is_program, binary);
        ct_append(&target->arena, &target->binaries, binary);
        free(root);
    }
    if (is_elf && is_program)
        target->privilege = status.st_mode & S_ISUID   ? "set-uid"
                            : status.st_mode & S_ISGID ? "set-gid"
                            : fgetxattr(fd, "security.capability", NULL, 0) > 0
                                ? "given capabilities"
                                : NULL;
    close(fd);
    return is_elf ? NULL : "neither an ELF program nor a script";
}

static void add_library(struct ct_target *target, const char *path, const char *name)
{
    struct ct_entry *entry = ct_intern(&target->arena, &target->library_names, name, strlen(name));
    bool is_new = !entry->value;
    entry->value = entry;
    if (is_new && (!path || add_binary(target, path, target->pid ? name : path)))
        ct_append(&target->arena, &target->unreadable, ct_copy_string(&target->arena, name));
}

/* We ask our own dynamic loader, since the one that the program names could run any code. */
static void add_dependencies(struct ct_target *target, const char *path)
{
    Dl_info loader;
    char *program = realpath(path, NULL), *line = NULL;
    FILE *list = ct_memory_file();
    setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
    if (program && dladdr((void *)getauxval(AT_BASE), &loader))
        ct_run_tool((char *[]){ (char *)loader.dli_fname, program, NULL }, NULL, list, NULL);
    unsetenv("LD_TRACE_LOADED_OBJECTS");
    rewind(list);
    for (size_t size = 0; getline(&line, &size, list) > 0;) {
        char *name = line + strspn(line, "\t"), *arrow = strstr(name, " => ");
        char *address = strrchr(name, '(');
        if (address && address > name)
            address[-1] = '\0';
        if (arrow)
            *arrow = '\0';
        if (arrow || strchr(name, '/'))
            add_library(target, !address ? NULL : arrow ? arrow + strlen(" => ") : name, name);
    }
    free(line);
    free(program);
    fclose(list);
}

/* Python's own codecs are plugins, in a folder that is named after the program. */
static void add_python_modules(struct ct_target *target)
{
    char *program = realpath(target->path, NULL);
    if (program && strncmp(ct_base_name(program), "python", strlen("python")) == 0) {
        const char *name = ct_base_name(program);
        char *pattern = ct_asprintf("%.*s../lib/%s/lib-dynload/{zlib,_bz2,_lzma,_zstd}.*so",
                                    (int)(name - program), program, name);
        glob_t modules = { 0 };
        glob(pattern, GLOB_BRACE, NULL, &modules);
        for (size_t i = 0; i < modules.gl_pathc; i++) {
            add_library(target, modules.gl_pathv[i], modules.gl_pathv[i]);
            add_dependencies(target, modules.gl_pathv[i]);
        }
        globfree(&modules);
        free(pattern);
    }
    free(program);
}

/* The program on a script's first line, or the one that `env` would start there; or NULL. */
static char *interpreter_of(const char *path)
{
    char line[SHEBANG_SIZE] = { 0 }, *rest;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_script = pread(fd, line, sizeof line - 1, 0) > 2 && strncmp(line, "#!", 2) == 0;
    close(fd);
    line[strcspn(line, "\r\n")] = '\0';
    const char *word = is_script ? strtok_r(line + 2, " \t", &rest) : NULL;
    if (word && strcmp(ct_base_name(word), "env") == 0)
        while ((word = strtok_r(NULL, " \t", &rest)) && (*word == '-' || strchr(word, '=')))
            continue;
    return word ? ct_find_program(word) : NULL;
}

const char *ct_inspect_program(struct ct_target *target, const char *name)
{
    char *path = ct_find_program(name);
    if (!path && access(name, F_OK) != 0)
        return "not found on PATH";
    target->path = ct_copy_string(&target->arena, path ? path : name);
    free(path);
    for (int i = 0; i < INTERPRETER_LIMIT && (path = interpreter_of(target->path)); i++) {
        target->script = target->script ? target->script : target->path;
        target->path = ct_copy_string(&target->arena, path);
        free(path);
    }
    /* The library too looks for a debug file beside the program itself, not beside a link. */
    char *program = realpath(target->path, NULL);
    const char *cause = add_binary(target, target->path, program ? program : target->path);
    free(program);
    if (!cause && ((const struct ct_binary *)target->binaries.items[0])->uses_glibc) {
        add_dependencies(target, target->path);
        add_python_modules(target);
    }
    return cause;
}

static FILE *open_proc_file(pid_t pid, const char *name)
{
    char *path = ct_asprintf("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* They are opened through the process's own root, which may be a container's. */
static void add_mapped_files(struct ct_target *target, FILE *maps)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *permissions = strchr(line, ' '), *file = strchr(line, '/');
        if (!file || !permissions || permissions[3] != 'x' || strcmp(file, target->path) == 0)
            continue;
        char *path = ct_asprintf("/proc/%d/root%s", target->pid, file);
        add_library(target, path, file);
        free(path);
    }
    free(line);
}

static bool preloads_comptrace(pid_t pid)
{
    FILE *environment = open_proc_file(pid, "environ");
    char *variable = NULL;
    bool found = false;
    for (size_t size = 0; environment && getdelim(&variable, &size, '\0', environment) > 0;)
        found |= strncmp(variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0 &&
                 strstr(variable, "libcomptrace");
    free(variable);
    if (environment)
        fclose(environment);
    return found;
}

const char *ct_inspect_process(struct ct_target *target, pid_t pid)
{
    FILE *maps = open_proc_file(pid, "maps");
    if (!maps)
        return errno == ENOENT ? "no such process" : strerror(errno);
    char *program = ct_asprintf("/proc/%d/exe", pid),
         *path = ct_alloc(&target->arena, PATH_MAX + 1);
    target->pid = pid;
    target->path = path;
    target->is_preloaded = preloads_comptrace(pid);
    const char *cause =
        readlink(program, path, PATH_MAX) < 0 ? strerror(errno) : add_binary(target, program, path);
    if (!cause)
        add_mapped_files(target, maps);
    free(program);
    fclose(maps);
    return cause;
}
