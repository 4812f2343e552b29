#include "call/generated_code.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/cache.h"
#include "base/clock.h"
#include "base/text.h"
#include "process/seccomp.h"

enum {
    EAGER_LOOKS = 64,       /* and then one a second */
    FIRST_ADDRESSES = 2048, /* and then one a second */
    ADDRESS_SLOTS = 8192,
    FILE_CLOCK_LAG_MS = 20 /* a file's times move on only with the timer's tick */
};

/* Threads that race here do the same work twice, and store the same. */
static struct {
    _Atomic pid_t found_by; /* a forked child has a map of its own, or none */
    _Atomic uid_t owner;
    ct_word looks, last_look_ns;
} map;

static ct_word admitted_addresses;

static bool is_time_to_look(void)
{
    uint64_t now = ct_now_ns();
    if (CT_ADD(map.looks, 1) >= EAGER_LOOKS && now - CT_LOAD(map.last_look_ns) < CT_NS_PER_SECOND)
        return false;
    CT_STORE(map.last_look_ns, now);
    return true;
}

/* Anyone can make a file in /tmp, and those of earlier processes with this pid stay there. */
static CT_NOINLINE bool find_map(struct ct_profile *profile, const struct ct_module_name *name)
{
    struct stat status;
    int error = ct_stat_if_allowed(name->path, AT_SYMLINK_NOFOLLOW, &status);
    if (error == -ENOSYS) {
        /* There may be one, and the command makes the same checks. */
        status.st_uid = ct_effective_user();
    } else if (error) {
        return false;
    } else if (!S_ISREG(status.st_mode) ||
               ct_timespec_ns(status.st_mtim) / CT_NS_PER_MS < name->stamp.unix_ms ||
               (status.st_uid != getauxval(AT_EUID) && status.st_uid != ct_effective_user())) {
        ct_profile_note(profile, CT_ANY_CODEC, CT_NOTE_FOREIGN_PERF_MAP);
        return false;
    }
    CT_STORE(map.owner, status.st_uid);
    atomic_store(&map.found_by, ct_process->pid);
    return true;
}

struct ct_held_module ct_perf_map_module(struct ct_profile *profile)
{
    char path[sizeof CT_PERF_MAP_PREFIX "2147483647" CT_PERF_MAP_SUFFIX];
    struct ct_text text = ct_text_over(path, sizeof path);
    ct_text_add(&text, CT_PERF_MAP_PREFIX);
    ct_text_add_number(&text, (uint64_t)ct_process->pid);
    ct_text_add(&text, CT_PERF_MAP_SUFFIX);
    struct ct_module_name name = {
        .directory = "",
        .path = path,
        .stamp.unix_ms = ct_process->pid_unix_ns / CT_NS_PER_MS - FILE_CLOCK_LAG_MS,
    };
    if (atomic_load(&map.found_by) != ct_process->pid &&
        !(is_time_to_look() && find_map(profile, &name)))
        return (struct ct_held_module){ 0, CT_NO_MODULE };
    name.stamp.owner = CT_LOAD(map.owner);
    return (struct ct_held_module){ ct_module_id(&name), ct_modules_add(profile, &name) };
}

bool ct_admit_generated_address(struct ct_profile *profile, uintptr_t address)
{
    CT_TABLE static struct ct_cache_slot admitted[ADDRESS_SLOTS];
    if (ct_cache_get(admitted, ADDRESS_SLOTS, ct_mix(address)))
        return true;
    uint64_t now = CT_MAX(ct_unix_ns(), ct_process->start_unix_ns);
    if (CT_LOAD(admitted_addresses) >=
        FIRST_ADDRESSES + (now - ct_process->start_unix_ns) / CT_NS_PER_SECOND) {
        ct_profile_note(profile, CT_ANY_CODEC, CT_NOTE_GENERATED_FLOOD);
        return false;
    }
    CT_ADD(admitted_addresses, 1);
    ct_cache_put(admitted, ADDRESS_SLOTS, ct_mix(address), true);
    return true;
}
