#include "loader/object_path.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/text.h"

static char program[PATH_MAX], start_directory[PATH_MAX];

static bool asks_for_loader(void)
{
    const Elf64_Phdr *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
    for (size_t i = 0, count = getauxval(AT_PHNUM); i < count; i++)
        if (headers[i].p_type == PT_INTERP)
            return true;
    return false;
}

void ct_object_paths_remember(void)
{
    /* When the loader was run as the command, /proc names the loader. */
    bool through_loader = !getauxval(AT_BASE) && asks_for_loader();
    const char *executed = (const char *)getauxval(AT_EXECFN);
    if ((through_loader || readlink("/proc/self/exe", program, sizeof program - 1) <= 0) &&
        executed) {
        struct ct_text text = ct_text_over(program, sizeof program);
        ct_text_add(&text, executed);
    }
    if (getcwd(start_directory, sizeof start_directory - 1) && start_directory[1])
        start_directory[strlen(start_directory)] = '/';
}

const char *ct_object_path(const struct ct_object *object, const char **directory)
{
    const char *path = ct_is_main_program(object->map) ? program : object->map->l_name;
    /* The vDSO has a name without a slash, and no file. */
    bool relative = path[0] != '/' && object->range.start != getauxval(AT_SYSINFO_EHDR);
    *directory = relative ? start_directory : "";
    return relative && strncmp(path, "./", 2) == 0 ? path + 2 : path;
}
