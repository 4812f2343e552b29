/* comptrace ctl */
#include <stdio.h>
#include <string.h>

#include "cli/commands/subcommand.h"
#include "cli/input/load.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"
#include "config/options.h"
#include "profile/profile.h"
#include "profile/statistics.h"

static const char help[] =
    "Usage: comptrace ctl LIVE [NAME [VALUE]]\n"
    "Reads or sets an option of a live file, or reads a statistic. A change reaches\n"
    "every process that uses the file at its next call. With no NAME, lists them all.\n\n"
    "NAME is one of these, or the action enable, disable or reset:\n"
    "  options     enabled, mode, period, warmup, seed, unwinder, depth, codecs\n"
    "  statistics  memory, stats.samples, stats.dropped, stats.sites,\n"
    "              stats.site_capacity, stats.TOTAL and stats.CODEC.DIRECTION.TOTAL,\n"
    "              where TOTAL is calls, errors, uncompressed_bytes or\n"
    "              compressed_bytes\n\n"
    "Examples:\n"
    "  comptrace ctl /dev/shm/web.live enable\n"
    "  comptrace ctl /dev/shm/web.live period 100000\n"
    "  comptrace ctl /dev/shm/web.live stats.zlib.compress.calls\n";

enum action { DISABLE, ENABLE, RESET };
static const char *const actions[] = { "disable", "enable", "reset", NULL };

static void print_value(const struct ct_profile *profile, const char *name)
{
    uint64_t values[CT_OPTION_COUNT] = { [CT_MEMORY] = profile->size }, statistic;
    ct_profile_options(profile, values, CT_SHARED_OPTIONS);
    ct_options_settle(values);
    char value[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(value, sizeof value);
    int option = ct_option_find(name);
    if (option == CT_OUTPUT || option == CT_LIVE)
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
        print_value(profile, name);
    }
}

static void print_all(const struct ct_profile *profile)
{
    for (enum ct_option option = 0; option <= CT_MEMORY; option++) {
        printf("%s ", ct_options[option].name);
        print_value(profile, ct_options[option].name);
    }
    print_statistics(profile, "", ct_count_names);
    print_statistics(profile, "", ct_total_names);
    for (unsigned cell = 0; cell < CT_CODEC_LIMIT * CT_DIRECTIONS; cell++) {
        char codec[CT_CODEC_NAME_SIZE], scope[CT_OPTION_TEXT_SIZE];
        if (!ct_profile_codec_name(profile, cell / 2, codec) ||
            !ct_profile_total(profile, cell / 2, cell % 2).calls)
            continue;
        snprintf(scope, sizeof scope, "%s.%s.", codec, ct_direction_names[cell % 2]);
        print_statistics(profile, scope, ct_total_names);
    }
}

static void set_value(struct ct_profile *profile, const char *name, const char *text)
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
    if (option == CT_SEED)
        CT_STORE(profile->header->streams_drawn, 0);
    ct_profile_set_option(profile, (size_t)option, value);
}

static int ctl_main(int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG, { 0 } };
    ct_next_flag(argc, argv, "+:h", flags, help);
    ct_expect_operands(argc, argv, 1, 3, "LIVE [NAME [VALUE]]");
    const char *name = argv[optind + 1], *value = name ? argv[optind + 2] : NULL;
    int action = name ? ct_word_index(actions, name, strlen(name)) : -1;
    if (action >= 0 && value)
        ct_fail("%s takes no value", name);
    struct ct_profile profile;
    ct_map_live_file(&profile, argv[optind], action >= 0 || value);
    if (action == RESET)
        ct_profile_reset(&profile);
    else if (action >= 0)
        ct_profile_set_option(&profile, CT_ENABLED, action == ENABLE);
    else if (value)
        set_value(&profile, name, value);
    else if (name)
        print_value(&profile, name);
    else
        print_all(&profile);
    return 0;
}

const struct ct_subcommand ct_ctl_subcommand = {
    .name = "ctl",
    .purpose = "read or set a live file's options and statistics",
    .main = ctl_main,
};
