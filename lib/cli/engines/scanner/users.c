#include "cli/engines/scanner/users.h"

#include "base/text.h"
#include "cli/support/strings.h"
#include "cli/symbols/distribution.h"

static bool is_costlier(const void *user, const void *other)
{
    return ((const struct ct_codec_user *)user)->samples >
           ((const struct ct_codec_user *)other)->samples;
}

struct ct_list ct_list_codec_users(struct ct_arena *arena, const struct ct_collector *collector)
{
    struct ct_table by_key = { 0 };
    struct ct_list users = { 0 };
    for (size_t i = 0; i < collector->tallies.count; i++) {
        const struct ct_tally *tally = collector->tallies.items[i];
        const char *implementation = tally->found.implementation;
        char *key = ct_asprintf("%p %d %s %s %s", (const void *)tally->program->name,
                                tally->program->has_comptrace, tally->found.codec,
                                implementation ? implementation : "",
                                tally->found.file ? tally->found.file->module.public.path : "");
        struct ct_entry *entry = ct_intern(arena, &by_key, key, strlen(key));
        free(key);
        struct ct_codec_user *user = entry->value;
        if (!user) {
            ct_append(arena, &users, user = entry->value = ct_alloc(arena, sizeof *user));
            *user = (struct ct_codec_user){ .program = tally->program, .found = tally->found };
        }
        user->samples += tally->samples;
        user->found.reach = CT_MIN(user->found.reach, tally->found.reach);
        if (tally->program->has_ended == user->program->has_ended
                ? tally->samples > user->samples_of_costliest
                : user->program->has_ended) {
            user->program = tally->program;
            user->samples_of_costliest = tally->samples;
        }
    }
    ct_list_sort(arena, &users, is_costlier);
    return users;
}

char *ct_place_of(const struct ct_codec_user *user)
{
    const struct ct_program *program = user->program;
    const char *name = program->name ? program->name : "a process";
    const char *path = user->found.file ? user->found.file->module.public.path : NULL;
    if (!path || !program->path || strcmp(path, program->path) == 0 ||
        ct_codec_in_library(ct_base_name(path)))
        return ct_asprintf("%s", name);
    return ct_asprintf("%s's %s", name, ct_base_name(path));
}

static char *advise_debug_file(const struct ct_codec_user *user)
{
    const char *suffix = ct_distribution_at("").package_suffix, *path = user->program->path;
    char *package = suffix && path && user->found.is_whole_program ? ct_package_of("", path) : NULL;
    char *advice = ct_asprintf("Its codec is built in and stripped. With %s%s installed, `run` and "
                               "`attach` can count its calls.",
                               package ? package : "its debug file", package ? suffix : "");
    free(package);
    return advice;
}

char *ct_explain_reach(const struct ct_codec_user *user)
{
    if (user->found.reach == CT_OUT_OF_REACH)
        return ct_asprintf("The codec that is built in is %s's, which only `scan` can see.",
                           user->found.implementation);
    if (!user->program->has_glibc)
        return ct_asprintf("It is static or uses musl, so no library can be loaded into it. One "
                           "that is static can link libcomptrace.a.");
    return user->found.reach == CT_LACKS_NAMES ? advise_debug_file(user) : NULL;
}
