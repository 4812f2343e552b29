#include "cli/engines/live/control.h"

#include <stdio.h>
#include <string.h>

#include "cli/formats/live_version_1.h"
#include "cli/support/messages.h"
#include "profile/live.h"
#include "profile/profile.h"
#include "profile/statistics.h"

static const struct ct_profile *newest_file(const struct ct_live_files *live)
{
    return &live->files[live->count - 1];
}

static bool has_option(const struct ct_profile *file, enum ct_option option)
{
    size_t count = ct_live_is_version_1(file) ? CT_VERSION_1_OPTIONS : CT_SHARED_OPTIONS;
    return option < count || option == CT_MEMORY;
}

static void require_option(const struct ct_live_files *live, enum ct_option option)
{
    const char *name = ct_options[option].name;
    if (has_option(newest_file(live), option))
        return;
    if (option < CT_SHARED_OPTIONS)
        ct_fail("%s is not in a live file of version 1, and no newer process has used this one",
                name);
    char variable[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(variable, sizeof variable);
    ct_option_variable(option, &text);
    ct_fail("%s belongs to each process, and is not in the live file; set %s when it starts", name,
            variable);
}

static bool read_version_1_statistic(const struct ct_profile *file, const char *name,
                                     uint64_t *value)
{
    struct ct_profile totals = ct_version_1_copy_totals(file);
    bool found = ct_read_statistic(&totals, name, value);
    ct_profile_close(&totals);
    const char *rest = found ? name + strlen(CT_STATISTIC_PREFIX) : "";
    int index = ct_word_index(ct_count_names, rest, strlen(rest));
    if (index >= 0) {
        struct ct_site_counts counts = ct_version_1_count_sites(file);
        *value = (uint64_t[]){ counts.samples, counts.dropped, counts.sites,
                               ct_version_1_site_capacity(file) }[index];
    }
    return found;
}

/* A custom codec may be known to only one of the files. */
static bool read_statistic(const struct ct_live_files *live, const char *name, uint64_t *sum)
{
    bool found = false;
    *sum = 0;
    for (const struct ct_profile *file = live->files; file < live->files + live->count; file++) {
        uint64_t value;
        if (ct_live_is_version_1(file) ? read_version_1_statistic(file, name, &value)
                                       : ct_read_statistic(file, name, &value)) {
            *sum += value;
            found = true;
        }
    }
    return found;
}

static void print_option(const struct ct_live_files *live, enum ct_option option)
{
    uint64_t values[CT_OPTION_COUNT] = { [CT_MEMORY] = newest_file(live)->size };
    char value[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(value, sizeof value);
    ct_options_of_mapping(newest_file(live), values);
    ct_option_format(option, values[option], &text);
    puts(value);
}

void ct_print_live_value(const struct ct_live_files *live, const char *name)
{
    uint64_t statistic;
    int option = ct_option_find(name);
    if (option >= 0) {
        require_option(live, (enum ct_option)option);
        print_option(live, (enum ct_option)option);
    } else if (read_statistic(live, name, &statistic)) {
        printf("%ju\n", (uintmax_t)statistic);
    } else {
        ct_fail("no option or statistic is called %s; see `comptrace ctl --help`", name);
    }
}

/* With `if_used`, prints nothing if the first of them is 0. */
static void print_statistics(const struct ct_live_files *live, const char *scope,
                             const char *const *names, bool if_used)
{
    for (size_t i = 0; names[i]; i++) {
        char name[2 * CT_OPTION_TEXT_SIZE];
        uint64_t value;
        snprintf(name, sizeof name, CT_STATISTIC_PREFIX "%s%s", scope, names[i]);
        if (!read_statistic(live, name, &value) || (if_used && i == 0 && !value))
            return;
        printf("%s %ju\n", name, (uintmax_t)value);
    }
}

static void print_codecs(const struct ct_live_files *live)
{
    char names[CT_FILES_PER_PATH * CT_CODEC_LIMIT][CT_CODEC_NAME_SIZE];
    const char *printed[CT_COUNT(names) + 1] = { 0 };
    for (unsigned i = 0, count = 0; i < live->count * CT_CODEC_LIMIT; i++) {
        if (!ct_profile_codec_name(&live->files[i / CT_CODEC_LIMIT], i % CT_CODEC_LIMIT,
                                   names[i]) ||
            ct_word_index(printed, names[i], strlen(names[i])) >= 0)
            continue;
        printed[count++] = names[i];
        for (unsigned direction = 0; direction < CT_DIRECTIONS; direction++) {
            char scope[CT_OPTION_TEXT_SIZE];
            snprintf(scope, sizeof scope, "%.*s.%s.", CT_CODEC_NAME_SIZE, names[i],
                     ct_direction_names[direction]);
            print_statistics(live, scope, ct_total_names, true);
        }
    }
}

void ct_print_live_values(const struct ct_live_files *live)
{
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++) {
        if (has_option(newest_file(live), option)) {
            printf("%s ", ct_options[option].name);
            print_option(live, option);
        }
    }
    print_statistics(live, "", ct_count_names, false);
    print_statistics(live, "", ct_total_names, false);
    print_codecs(live);
}

static void store_option(struct ct_profile *file, enum ct_option option, uint64_t value)
{
    /* Threads number their random streams from 0 again, so that the seed repeats. */
    if (option == CT_SEED)
        CT_STORE(file->header->samplers_started, 0);
    if (ct_live_is_version_1(file))
        ct_version_1_set_option(file, option, value);
    else
        ct_profile_set_option(file, option, value);
}

void ct_set_live_option(struct ct_live_files *live, const char *name, const char *text)
{
    int found = ct_option_find(name);
    uint64_t value;
    if (found == CT_MEMORY || (found < 0 && read_statistic(live, name, &value)))
        ct_fail("%s cannot be set in a live file", name);
    if (found < 0)
        ct_fail("no option is called %s; see `comptrace ctl --help`", name);
    enum ct_option option = (enum ct_option)found;
    require_option(live, option);
    if (!ct_option_parse(option, text, &value)) {
        char allowed[CT_OPTION_TEXT_SIZE];
        struct ct_text description = ct_text_over(allowed, sizeof allowed);
        ct_option_describe_allowed(option, &description);
        ct_fail("%s '%s' is not allowed; expected %s", name, text, allowed);
    }
    for (size_t i = 0; i < live->count; i++)
        if (has_option(&live->files[i], option))
            store_option(&live->files[i], option, value);
}

void ct_reset_live_files(struct ct_live_files *live)
{
    for (struct ct_profile *file = live->files; file < live->files + live->count; file++) {
        if (ct_live_is_version_1(file))
            ct_version_1_reset(file);
        else
            ct_profile_reset(file);
    }
}
