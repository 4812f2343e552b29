#include "cli/symbols/distribution.h"

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "cli/support/child.h"
#include "cli/support/strings.h"
#include "cli/symbols/debug_files.h"

static const struct ct_distribution distributions[] = {
    { "debian", "https://debuginfod.debian.net", "apt install", "-dbgsym", "debian-debug" },
    { "ubuntu", "https://debuginfod.ubuntu.com", "apt install", "-dbgsym", "ddebs" },
    { "fedora", "https://debuginfod.fedoraproject.org", "dnf --enablerepo='*debug*' install",
      "-debuginfo", NULL },
    { "centos", "https://debuginfod.centos.org", "dnf --enablerepo='*debug*' install", "-debuginfo",
      NULL },
    { "rhel", NULL, "dnf --enablerepo='*debug*' install", "-debuginfo", NULL },
    { "opensuse-tumbleweed", "https://debuginfod.opensuse.org", "zypper install", "-debuginfo",
      "debug" },
    { "suse", NULL, "zypper install", "-debuginfo", "debug" },
    { "arch", "https://debuginfod.archlinux.org", NULL, NULL, NULL },
};

/* The first of the names in a line of os-release that we know, or NULL. */
static const struct ct_distribution *named_in(char *value)
{
    for (const char *name; (name = strsep(&value, " \"'\r\n"));)
        for (size_t i = 0; i < CT_COUNT(distributions); i++)
            if (strcmp(name, distributions[i].id) == 0)
                return &distributions[i];
    return NULL;
}

struct ct_distribution ct_distribution_at(const char *root)
{
    const struct ct_distribution *own = NULL, *parent = NULL;
    char *path = ct_path_under(root, "/etc/os-release"), line[256];
    FILE *file = fdopen(ct_open_regular_file(path, 0), "r");
    while (file && fgets(line, sizeof line, file)) {
        char *value = line;
        const char *key = strsep(&value, "=");
        if (strcmp(key, "ID") == 0)
            own = named_in(value);
        else if (strcmp(key, "ID_LIKE") == 0)
            parent = named_in(value);
    }
    if (file)
        fclose(file);
    free(path);
    return own ? *own : parent ? *parent : (struct ct_distribution){ 0 };
}

/* Both tools start a line with the package's name, and then a colon or a comma. */
static char *ask_for_package(char **argv)
{
    static const char name_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._";
    if (!(argv[0] = ct_find_program(argv[0])))
        return NULL;
    FILE *output = ct_memory_file();
    ct_run_tool(argv, NULL, output, NULL);
    rewind(output);
    char *line = NULL, *package = NULL;
    for (size_t capacity = 0; !package && getline(&line, &capacity, output) > 0;) {
        size_t length = strspn(line, name_characters);
        if (length && (line[length] == ':' || line[length] == ','))
            package = ct_asprintf("%.*s", (int)length, line);
    }
    fclose(output);
    free(line);
    free(argv[0]);
    return package;
}

static bool is_under(const char *path, const char *start)
{
    return strncmp(path, start, strlen(start)) == 0;
}

char *ct_package_of(const char *root, const char *path)
{
    /* A package may have the file by its path from before /usr was merged, or from after. */
    char *old_path = (char *)path + (is_under(path, "/usr/") ? strlen("/usr") : 0);
    bool may_be_packaged = is_under(old_path, "/lib") || is_under(old_path, "/bin/") ||
                           is_under(old_path, "/sbin/") || is_under(old_path, "/share/") ||
                           is_under(path, "/opt/");
    if (!may_be_packaged)
        return NULL;
    char *new_path = ct_asprintf("/usr%s", old_path);
    char *database = ct_asprintf("--admindir=%s/var/lib/dpkg", root);
    char *rpm_root = realpath(*root ? root : "/", NULL);
    char *package =
        ask_for_package((char *[]){ "dpkg-query", database, "-S", old_path, new_path, NULL });
    if (!package && rpm_root)
        package = ask_for_package((char *[]){ "rpm", "--root", rpm_root, "-qf", "--queryformat",
                                              "%{NAME}:\\n", (char *)path, NULL });
    free(rpm_root);
    free(database);
    free(new_path);
    return package;
}
