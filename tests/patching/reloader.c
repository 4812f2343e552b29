/*
 * reloader HOW TIMES PLUGIN...
 *
 * Loads each plugin, calls its pack_pages and unloads it again, so many times over. Prints how many
 * executable mappings the last round added. With "exec", the first plugin is a command to become.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "../hosts/host.h"

static int count_code_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        count += strstr(line, " r-xp ") != NULL;
    CHECK(maps && fclose(maps) == 0);
    return count;
}

static void install_filter(void)
{
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pwrite64, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { COUNT(program), program };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

int main(int argc, char **argv)
{
    enum { SET_MDWE = 65, NO_MDWE_STATUS = 77 };
    const char *how = argv[1];
    pthread_t thread;
    if (strstr(how, "mdwe") && prctl(SET_MDWE, 1, 0, 0, 0) != 0)
        return NO_MDWE_STATUS;
    if (strstr(how, "nobody"))
        CHECK(setuid(NOBODY) == 0);
    if (strstr(how, "filter"))
        install_filter();
    if (strstr(how, "thread"))
        CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
    if (strstr(how, "exec"))
        return execv(argv[3], argv + 3);
    int before = 0;
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        before = count_code_mappings();
        for (int i = 3; i < argc; i++) {
            void *plugin = dlopen(argv[i], RTLD_NOW | (strstr(how, "deep") ? RTLD_DEEPBIND : 0));
            CHECK(plugin && ((int (*)(void))dlsym(plugin, "pack_pages"))() == 0);
            CHECK(strstr(how, "keep") || dlclose(plugin) == 0);
        }
    }
    printf("%d\n", count_code_mappings() - before);
    return 0;
}
