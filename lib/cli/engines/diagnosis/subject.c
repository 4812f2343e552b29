#include "cli/engines/diagnosis/subject.h"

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

/* `name` is how it is shown. */
static const char *add_binary(struct ct_subject *subject, const char *path, const char *name)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    struct ct_binary *binary = ct_alloc(&subject->arena, sizeof *binary);
    binary->name = ct_copy_string(&subject->arena, ct_base_name(name));
    bool is_program = !subject->binaries.count;
    bool is_elf = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                  ct_read_binary(fd, is_program, binary);
    if (is_elf)
        ct_append(&subject->arena, &subject->binaries, binary);
    if (is_elf && is_program)
        subject->privilege = status.st_mode & S_ISUID   ? "set-uid"
                             : status.st_mode & S_ISGID ? "set-gid"
                             : fgetxattr(fd, "security.capability", NULL, 0) > 0
                                 ? "given capabilities"
                                 : NULL;
    close(fd);
    return is_elf ? NULL : "neither an ELF program nor a script";
}

static void add_library(struct ct_subject *subject, const char *path, const char *name)
{
    struct ct_entry *entry = ct_intern(&subject->arena, &subject->seen, name, strlen(name));
    bool is_new = !entry->value;
    entry->value = entry;
    if (is_new && (!path || add_binary(subject, path, name)))
        ct_append(&subject->arena, &subject->unread, ct_copy_string(&subject->arena, name));
}

/* Our own loader lists them. The program's might be anything. */
static void add_dependencies(struct ct_subject *subject, const char *path)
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
            add_library(subject, !address ? NULL : arrow ? arrow + strlen(" => ") : name, name);
    }
    free(line);
    free(program);
    fclose(list);
}

/* Python's own codecs are plugins, in a folder that is named after the program. */
static void add_python_modules(struct ct_subject *subject)
{
    char *program = realpath(subject->path, NULL);
    if (program && strncmp(ct_base_name(program), "python", strlen("python")) == 0) {
        const char *name = ct_base_name(program);
        char *pattern = ct_asprintf("%.*s../lib/%s/lib-dynload/{zlib,_bz2,_lzma,_zstd}.*so",
                                    (int)(name - program), program, name);
        glob_t modules = { 0 };
        glob(pattern, GLOB_BRACE, NULL, &modules);
        for (size_t i = 0; i < modules.gl_pathc; i++) {
            add_library(subject, modules.gl_pathv[i], modules.gl_pathv[i]);
            add_dependencies(subject, modules.gl_pathv[i]);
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

const char *ct_examine_program(struct ct_subject *subject, const char *name)
{
    char *path = ct_find_program(name);
    if (!path && access(name, F_OK) != 0)
        return "not found on PATH";
    subject->path = ct_copy_string(&subject->arena, path ? path : name);
    free(path);
    for (int i = 0; i < INTERPRETER_LIMIT && (path = interpreter_of(subject->path)); i++) {
        subject->script = subject->script ? subject->script : subject->path;
        subject->path = ct_copy_string(&subject->arena, path);
        free(path);
    }
    const char *cause = add_binary(subject, subject->path, subject->path);
    if (!cause && ((const struct ct_binary *)subject->binaries.items[0])->uses_glibc) {
        add_dependencies(subject, subject->path);
        add_python_modules(subject);
    }
    return cause;
}

static FILE *open_about(pid_t pid, const char *name)
{
    char *path = ct_asprintf("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* Through the process's own root, which may be a container's. */
static void add_mapped_files(struct ct_subject *subject, FILE *maps)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *permissions = strchr(line, ' '), *file = strchr(line, '/');
        if (!file || !permissions || permissions[3] != 'x' || strcmp(file, subject->path) == 0)
            continue;
        char *path = ct_asprintf("/proc/%d/root%s", subject->pid, file);
        add_library(subject, path, file);
        free(path);
    }
    free(line);
}

static bool names_us_in_preload(pid_t pid)
{
    FILE *environment = open_about(pid, "environ");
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

const char *ct_examine_process(struct ct_subject *subject, pid_t pid)
{
    FILE *maps = open_about(pid, "maps");
    if (!maps)
        return errno == ENOENT ? "no such process" : strerror(errno);
    char *program = ct_asprintf("/proc/%d/exe", pid),
         *path = ct_alloc(&subject->arena, PATH_MAX + 1);
    subject->pid = pid;
    subject->path = path;
    subject->is_preloaded = names_us_in_preload(pid);
    const char *cause = readlink(program, path, PATH_MAX) < 0 ? strerror(errno)
                                                              : add_binary(subject, program, path);
    if (!cause)
        add_mapped_files(subject, maps);
    free(program);
    fclose(maps);
    return cause;
}
