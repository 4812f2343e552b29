/*
 * Checks lib/loader/old_glibc from a library that is linked as ours are. Its program has neither
 * libdl nor libpthread, where those are libraries of their own.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/os.h"
#include "loader/fork_gate.h"
#include "loader/glibc.h"
#include "loader/object.h"

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define FROM_GLIBC(library, name) ((__typeof__(name) *)ct_glibc_function(library, #name))

static __typeof__(dlopen) *open_library;
static __typeof__(dlclose) *close_library;
static __typeof__(pthread_create) *create_thread;
static __typeof__(pthread_join) *join_thread;

static _Noreturn void fail(int line, const char *condition)
{
    dprintf(STDERR_FILENO, "%s:%d: not so: %s\n", __FILE__, line, condition);
    _exit(1);
}

static void check_small_functions(void)
{
    struct stat status;
    CHECK(gettid() == getpid());
    CHECK(stat("/proc/self", &status) == 0 && S_ISDIR(status.st_mode));
    CHECK(lstat("/proc/self", &status) == 0 && S_ISLNK(status.st_mode));
    CHECK(fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode));
    CHECK(stat("/proc/self/none", &status) == -1 && errno == ENOENT);
    CHECK(strcmp(ct_error_text(-ENOSPC), "No space left on device") == 0);
    CHECK(strcmp(ct_error_text(-1000), "Unknown error") == 0);
}

static void check_libdl(void)
{
    open_library = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    close_library = (__typeof__(dlclose) *)dlsym(RTLD_DEFAULT, "dlclose");
    CHECK(open_library && close_library && !dlerror());
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_symbol") && dlerror());
}

static pthread_key_t key;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void mark(void *flag)
{
    *(bool *)flag = true;
}

static void *be_second_thread(void *destroyed)
{
    clockid_t clock;
    CHECK(!ct_is_single_threaded() && gettid() != getpid());
    CHECK(!pthread_getspecific(key) && pthread_setspecific(key, destroyed) == 0);
    CHECK(pthread_getspecific(key) == destroyed && pthread_mutex_trylock(&mutex) == EBUSY);
    CHECK(pthread_getcpuclockid(pthread_self(), &clock) == 0);
    return NULL;
}

static void check_late_libpthread(void)
{
    CHECK(ct_is_single_threaded());
    CHECK(pthread_mutex_trylock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    CHECK(pthread_key_create(&key, mark) == 0 && !pthread_getspecific(key));
    CHECK(pthread_setspecific(key, &key) == 0);

    CHECK(open_library("libpthread.so.0", RTLD_NOW));
    create_thread = FROM_GLIBC("libpthread.so.0", pthread_create);
    join_thread = FROM_GLIBC("libpthread.so.0", pthread_join);
    CHECK(create_thread && join_thread && pthread_mutex_lock(&mutex) == 0);
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        bool destroyed = false;
        CHECK(create_thread(&thread, NULL, be_second_thread, &destroyed) == 0);
        CHECK(join_thread(thread, NULL) == 0 && destroyed);
    }
    CHECK(!ct_is_single_threaded() && pthread_getspecific(key) == &key);
    CHECK(pthread_key_delete(key) == 0);
}

static int compare_with_loader(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    uintptr_t index = 0;
    for (const Elf64_Phdr *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++)
        index = each->p_type == PT_GNU_EH_FRAME ? info->dlpi_addr + each->p_vaddr : index;
    for (const Elf64_Phdr *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++) {
        for (uintptr_t last = 0; last < 2 && each->p_type == PT_LOAD; last++) {
            struct ct_object object;
            CHECK(ct_object_at(info->dlpi_addr + each->p_vaddr + last * (each->p_memsz - 1),
                               &object));
            CHECK(object.map->l_addr == info->dlpi_addr && object.unwind_index == index);
        }
    }
    ++*(size_t *)count;
    return 0;
}

static void check_all_objects(void)
{
    size_t count = 0;
    dl_iterate_phdr(compare_with_loader, &count);
    for (const struct link_map *map = ct_objects_first(); map; map = ct_objects_next(map))
        count--;
    struct ct_object none;
    CHECK(count == 0 && !ct_object_at((uintptr_t)&none, &none));
}

struct plugin {
    void *handle;
    struct link_map *map;
    uintptr_t code;
};

static struct plugin open_plugin(const char *file)
{
    struct plugin plugin = { .handle = open_library(file, RTLD_NOW) };
    CHECK(plugin.handle && dlinfo(plugin.handle, RTLD_DI_LINKMAP, &plugin.map) == 0);
    plugin.code = (uintptr_t)dlsym(plugin.handle, "call_through");
    return plugin;
}

static void check_found(struct plugin plugin)
{
    struct ct_object object;
    CHECK(ct_object_at(plugin.code, &object) && object.map == plugin.map);
}

static void check_unloading(void)
{
    for (int round = 0; round < 4; round++) {
        struct ct_object object;
        struct plugin plugin = open_plugin(round % 2 ? PLUGIN_DIRECTORY "/libframe-small.so"
                                                     : PLUGIN_DIRECTORY "/libframe-large.so");
        check_found(plugin);
        check_all_objects();
        uintptr_t base = plugin.map->l_addr;
        CHECK(close_library(plugin.handle) == 0);
        /* What is mapped there next is not the plugin. */
        void *start = (void *)base;
        CHECK(mmap(start, CT_PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == start);
        CHECK(!ct_object_at(plugin.code, &object) && munmap(start, CT_PAGE) == 0);
    }
}

static atomic_bool stop;
static struct plugin kept;

/* An address that is in no object makes the look-up go through the whole list. */
static void look_up(int signal_number)
{
    struct ct_object none;
    check_found(kept);
    CHECK(!ct_object_at((uintptr_t)&signal_number, &none));
}

static void *keep_loading(void *file)
{
    while (!stop) {
        struct plugin plugin = open_plugin(file);
        check_found(plugin);
        look_up(0);
        CHECK(close_library(plugin.handle) == 0);
    }
    return NULL;
}

static void check_beside_dlclose(void)
{
    static char *const files[] = { PLUGIN_DIRECTORY "/libframe-small.so",
                                   PLUGIN_DIRECTORY "/libframe-large.so" };
    pthread_t threads[CT_COUNT(files)];
    kept = open_plugin(PLUGIN_DIRECTORY "/libframe-small-no-id.so");
    CHECK(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = look_up, .sa_flags = SA_RESTART },
                    NULL) == 0);
    for (size_t i = 0; i < CT_COUNT(files); i++)
        CHECK(create_thread(&threads[i], NULL, keep_loading, files[i]) == 0);
    __typeof__(pthread_kill) *interrupt = FROM_GLIBC("libpthread.so.0", pthread_kill);
    for (size_t round = 0; round < 100000; round++) {
        look_up(0);
        if (round % 16 == 0)
            CHECK(interrupt(threads[round / 16 % CT_COUNT(threads)], SIGUSR1) == 0);
        if (round % 1000 == 0) {
            int status;
            pid_t child = fork();
            if (child == 0) {
                look_up(0);
                _exit(0);
            }
            CHECK(waitpid(child, &status, 0) == child && status == 0);
        }
    }
    stop = true;
    for (size_t i = 0; i < CT_COUNT(files); i++)
        CHECK(join_thread(threads[i], NULL) == 0);
}

CT_EXPORT int main(void)
{
    check_small_functions();
    check_all_objects();
    check_libdl();
    check_unloading();
    check_late_libpthread();
    check_beside_dlclose();
    return 0;
}
