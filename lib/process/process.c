#include "process/process.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/os.h"
#include "loader/dynamic.h"
#include "loader/identify.h"
#include "profile/live.h"
#include "profile/refusals.h"
#include "profile/totals.h"
#include "stack/libunwind.h"

_Static_assert((int)CT_DEPTH_LIMIT <= CT_STACK_LIMIT && (int)CT_SHARED_OPTIONS <= CT_OPTION_SLOTS,
               "the options fit the profile");

const ct_word ct_always_on = 1;
__attribute__((used)) struct ct_process ct_own_process;

/* Of the type CT_PROCESS_NOTE. */
__asm__(".pushsection .note.comptrace, \"a\", %note\n.balign 4\n.long 10, 4, 2\n"
        ".asciz \"" CT_NOTE_OWNER "\"\n.balign 4\n.long ct_own_process - .\n.popsection");
_Static_assert(offsetof(struct ct_process, lease) == offsetof(struct ct_process_head, lease) &&
                   offsetof(struct ct_profile, size) == sizeof(uintptr_t),
               "the command reads them");

CT_HOT_DATA struct ct_process *ct_process = &ct_own_process;
CT_HOT_DATA struct ct_range ct_own_code;
CT_HOT_DATA bool ct_may_be_unloaded;
CT_HOT_DATA ct_flag_pointer ct_enabled = &ct_always_on;
CT_HOT_DATA struct ct_cpu_totals ct_own_cpu_totals;

void ct_apply_own_options(void)
{
    const uint64_t *values = ct_process->config.values;
    CT_STORE(ct_process->clock, (uint8_t)values[CT_CLOCK]);
    CT_STORE(ct_process->languages, (uint8_t)values[CT_LANGUAGES_READ]);
    CT_STORE(ct_process->task_labels, (uint8_t)((values[CT_THREADS] ? CT_LABEL_THREAD : 0) |
                                                (values[CT_PROCESSES] ? CT_LABEL_PROCESS : 0)));
}

void ct_load_unwinder(const struct ct_profile *profile)
{
    /* Each reload of a plugin would use up another of the process's few namespaces. */
    if (ct_may_be_unloaded)
        return;
    uint64_t options[CT_SHARED_OPTIONS];
    ct_profile_current_options(profile, options);
    /* A live profile can be switched on from outside, when it would be too late to load. */
    if (options[CT_UNWINDER] == CT_LIBUNWIND && (options[CT_ENABLED] || profile->is_live))
        ct_libunwind_load();
}

/* Unless we come first, calls go straight to the codec, and only zstd's hooks tell of them. */
static void note_search_order(struct ct_profile *profile)
{
    const struct link_map *own = ct_own_object().map;
    if (!ct_is_shared_library || !own)
        return;
    bool patches = ct_patches_by_default || ct_process->config.values[CT_PATCH];
    for (const struct link_map *map = ct_objects_first(); map && map != own;
         map = ct_objects_next(map)) {
        for (unsigned row = 0; row < CT_CODEC_ROWS; row++)
            if (!patches && !ct_is_main_program(map) &&
                ct_is_codec_library(map, ct_codecs[row].number))
                ct_profile_note(profile, ct_codecs[row].number, CT_NOTE_CODEC_FIRST);
        if (ct_dynamic_lookup(map, "ZSTD_trace_compress_begin") &&
            !ct_is_our_definition(map, "ZSTD_trace_compress_begin"))
            ct_profile_note(profile, CT_ZSTD, CT_NOTE_HOST_HOOKS);
    }
}

static void keep_refusals(struct ct_profile *profile, const struct ct_profile *old)
{
    struct ct_refused_copy copy;
    for (size_t slot = 0; old && slot < CT_REFUSAL_SLOTS; slot++)
        if (ct_refusals_read(old, slot, &copy))
            ct_refusals_add(profile, copy.codec, copy.refusal, copy.file);
}

struct ct_profile *ct_publish_profile(struct ct_profile *profile)
{
    if (!ct_process->cpu_totals && ct_process == &ct_own_process && ct_rseq_area()) {
        ct_own_cpu_totals.rseq_offset = __rseq_offset;
        ct_process->cpu_totals = &ct_own_cpu_totals;
    }
    for (unsigned row = 0; ct_process->cpu_totals && row < CT_CODEC_ROWS; row++)
        for (unsigned direction = 0; direction < CT_DIRECTIONS; direction++)
            atomic_store(&ct_process->cpu_totals->first[row][direction],
                         ct_profile_cpu_totals(profile, ct_codecs[row].number, direction));
    return atomic_exchange(&ct_process->profile, profile);
}

int ct_replace_profile(const char **cause)
{
    const struct ct_config *config = &ct_process->config;
    /* A filter may kill for the fcntl that announces us. */
    bool may_have_filter =
        ct_process->may_have_unseen_filter || atomic_load(&ct_process->installed_filters);
    struct ct_live_recipe recipe = { config->values[CT_MEMORY], 0600, config->values,
                                     CT_SHARED_OPTIONS, !may_have_filter };
    struct ct_live_result result = { -ENOMEM, "out of memory" };
    struct ct_profile *profile = ct_map_private(sizeof *profile);
    if (profile && config->live[0])
        result = ct_live_attach(profile, config->live, &recipe);
    else if (profile)
        result.error = ct_profile_create(profile, recipe.size, recipe.options, recipe.option_count);
    if (result.error) {
        if (profile)
            munmap(profile, sizeof *profile);
        *cause = result.cause;
        return result.error;
    }
    note_search_order(profile);
    keep_refusals(profile, atomic_load(&ct_process->profile));
    struct ct_profile *old = ct_publish_profile(profile);
    atomic_store(ct_process->enabled, &profile->header->options[CT_ENABLED]);
    /* Sends the wrappers and threads that still look at the old one down the full path. */
    if (old)
        ct_profile_set_option(old, CT_ENABLED, true);
    return 0;
}
