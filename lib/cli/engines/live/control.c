#include "cli/engines/live/control.h"

#include <stdio.h>

#include "cli/support/messages.h"
#include "config/options.h"
#include "profile/profile.h"
#include "profile/statistics.h"

void ct_print_live_value(const struct ct_profile *profile, const char *name)
{
    uint64_t values[CT_OPTION_COUNT] = { [CT_MEMORY] = profile->size }, statistic;
    ct_profile_current_options(profile, values);
    char value[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(value, sizeof value);
    int option = ct_option_find(name);
    if (option >= 0 && ct_options[option].kind == CT_PATH)
        ct_fail("%s belongs to each process, and is not in the live file", name);
    if (option >= 0)
        ct_option_format((enum ct_option)option, values[option], &text);
    else if (ct_read_statistic(profile, name, &statistic))
        ct_text_add_number(&text, statistic);
    else
        ct_fail("no option or statistic is called %s; see `comptrace ctl --help`", name);
    puts(value);
}

static void print_statistics(const struct ct_profile *profile, const char *scope,
                             const char *const *names)
{
    for (; *names; names++) {
        char name[2 * CT_OPTION_TEXT_SIZE];
        snprintf(name, sizeof name, CT_STATISTIC_PREFIX "%s%s", scope, *names);
        printf("%s ", name);
        ct_print_live_value(profile, name);
    }
}

void ct_print_live_values(const struct ct_profile *profile)
{
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++) {
        if (ct_options[option].kind == CT_PATH)
            continue;
        printf("%s ", ct_options[option].name);
        ct_print_live_value(profile, ct_options[option].name);
    }
    print_statistics(profile, "", ct_count_names);
    print_statistics(profile, "", ct_total_names);
    for (unsigned codec = 0; codec < CT_CODEC_LIMIT; codec++) {
        char name[CT_CODEC_NAME_SIZE], scope[CT_OPTION_TEXT_SIZE];
        if (!ct_profile_codec_name(profile, codec, name))
            continue;
        for (unsigned direction = 0; direction < CT_DIRECTIONS; direction++) {
            snprintf(scope, sizeof scope, "%s.%s.", name, ct_direction_names[direction]);
            if (ct_profile_total(profile, codec, direction).calls)
                print_statistics(profile, scope, ct_total_names);
        }
    }
}

void ct_set_live_option(struct ct_profile *profile, const char *name, const char *text)
{
    int option = ct_option_find(name);
    uint64_t value;
    if (option < 0 || option >= CT_SHARED_OPTIONS)
        ct_fail(option >= 0 || ct_read_statistic(profile, name, &value)
                    ? "%s cannot be set in a live file"
                    : "no option is called %s; see `comptrace ctl --help`",
                name);
    if (!ct_option_parse((enum ct_option)option, text, &value)) {
        char allowed[CT_OPTION_TEXT_SIZE];
        struct ct_text description = ct_text_over(allowed, sizeof allowed);
        ct_option_describe_allowed((enum ct_option)option, &description);
        ct_fail("%s '%s' is not allowed; expected %s", name, text, allowed);
    }
    /* Threads number their random streams from 0 again, so that the seed repeats. */
    if (option == CT_SEED)
        CT_STORE(profile->header->samplers_started, 0);
    ct_profile_set_option(profile, (size_t)option, value);
}
