#include "config/options.h"

#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/os.h"
#include "catalog/codecs.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define TRILLION UINT64_C(1000000000000)
#define ALL_CODECS UINT64_MAX /* with those of later releases, which may share a live file */

enum { CALLS_PERIOD = 100, PERCENT_DECIMALS = 4 };

static const char *const modes[] = { "cost", "calls", "count", NULL };
const char *const ct_unwinder_names[] = { "libunwind", "libgcc", "none", "hook", NULL };
const char *const ct_language_names[] = { "python", "java", NULL };
static const char *const clocks[] = { "auto", "cpu", "elapsed", NULL };
static const char *const switch_words[] = { "0",  "1",  "false", "true", "off",
                                            "on", "no", "yes",   NULL };
static const char units[] = "KMG";

const struct ct_option_spec ct_options[CT_OPTION_COUNT] = {
    [CT_ENABLED] = { .name = "enabled",
                     .kind = CT_SWITCH,
                     .most = 1,
                     .meaning = "whether calls are counted",
                     .initial_text = "on if preloaded, or if output or live is set" },
    [CT_MODE] = { .name = "mode",
                  .kind = CT_CHOICE,
                  .most = CT_MODE_COUNT,
                  .words = modes,
                  .meaning = "sample by time and bytes, one call in period, or not at all" },
    [CT_PERIOD] = { .name = "period",
                    .kind = CT_NUMBER,
                    .initial = CT_AUTOMATIC_PERIOD,
                    .least = 1,
                    .most = TRILLION,
                    .meaning = "mean distance between samples",
                    .initial_text = "auto, which follows from overhead, or is 100 in calls mode" },
    [CT_WARMUP] = { .name = "warmup",
                    .kind = CT_NUMBER,
                    .initial = 10000,
                    .most = TRILLION,
                    .meaning = "first calls that are all sampled" },
    [CT_SEED] = { .name = "seed",
                  .kind = CT_NUMBER,
                  .most = INT64_MAX,
                  .meaning = "makes calls mode repeatable",
                  .initial_text = "random" },
    [CT_UNWINDER] = { .name = "unwinder",
                      .kind = CT_CHOICE,
                      .most = CT_NO_UNWINDER,
                      .words = ct_unwinder_names,
                      .meaning = "how stacks are captured" },
    [CT_DEPTH] = { .name = "depth",
                   .kind = CT_NUMBER,
                   .initial = 64,
                   .least = 1,
                   .most = CT_DEPTH_LIMIT,
                   .meaning = "frames kept of each stack" },
    [CT_CODECS] = { .name = "codecs",
                    .kind = CT_WORD_SET,
                    .initial = ALL_CODECS,
                    .least = 1,
                    .most = ALL_CODECS,
                    .words = ct_codec_names,
                    .meaning = "codecs to watch" },
    [CT_OVERHEAD] = { .name = "overhead",
                      .kind = CT_PERCENTAGE,
                      .initial = 3 * CT_ONE_PERCENT / 100,
                      .least = 1,
                      .most = UINT64_C(100) * CT_ONE_PERCENT,
                      .meaning =
                          "what samples may add to the time in codecs, unless period is set" },
    [CT_MEMORY] = { .name = "memory",
                    .kind = CT_BYTE_COUNT,
                    .initial = 16 * MIB,
                    .least = 128 * KIB,
                    .most = GIB,
                    .meaning = "size of the profile" },
    [CT_CLOCK] = { .name = "clock",
                   .kind = CT_CHOICE,
                   .most = CT_CLOCK_ELAPSED,
                   .words = clocks,
                   .meaning =
                       "read the CPU clock unless there is a seccomp filter, always, or never" },
    [CT_PATCH] = { .name = "patch",
                   .kind = CT_SWITCH,
                   .most = 1,
                   .meaning = "whether the codecs' code may be changed, to see built-in copies",
                   .initial_text = "on in libcomptrace-patch.so, and otherwise off" },
    [CT_LANGUAGES_READ] = { .name = "languages",
                            .kind = CT_WORD_SET,
                            .initial = 1 << CT_PYTHON,
                            .most = (1 << CT_LANGUAGES) - 1,
                            .words = ct_language_names,
                            .meaning = "whose frames are read, besides the native ones" },
    [CT_THREADS] = { .name = "threads",
                     .kind = CT_SWITCH,
                     .most = 1,
                     .meaning = "whether sites are told apart by thread name",
                     .initial_text = "off" },
    [CT_PROCESSES] = { .name = "processes",
                       .kind = CT_SWITCH,
                       .most = 1,
                       .meaning = "whether sites are told apart by process id",
                       .initial_text = "off" },
    [CT_OUTPUT] = { .name = "output",
                    .kind = CT_PATH,
                    .meaning = "profile written at exit; %p is the process id",
                    .initial_text = "none" },
    [CT_LIVE] = { .name = "live",
                  .kind = CT_PATH,
                  .meaning = "file, best on tmpfs, that holds a profile shared between processes",
                  .initial_text = "none" },
};

int ct_option_find(const char *name)
{
    for (int option = 0; option < CT_OPTION_COUNT; option++)
        if (strcmp(ct_options[option].name, name) == 0)
            return option;
    return -1;
}

bool ct_option_is_text(enum ct_option option)
{
    const struct ct_option_spec *spec = &ct_options[option];
    return spec->words || spec->kind == CT_PATH || spec->kind == CT_PERCENTAGE;
}

bool ct_option_allows(enum ct_option option, uint64_t value)
{
    return value >= ct_options[option].least && value <= ct_options[option].most;
}

static bool parse_number(const char *text, bool with_unit, uint64_t *value)
{
    const char *c = text;
    for (*value = 0; *c >= '0' && *c <= '9'; c++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *c - '0', value))
            return false;
    if (c == text)
        return false;
    const char *unit = with_unit && *c >= 'A' ? strchr(units, *c & ~0x20) : NULL;
    if (!unit)
        return !*c;
    return !c[1] && !__builtin_mul_overflow(*value, KIB << 10 * (unit - units), value);
}

/* strtod would follow the host's locale. */
static bool parse_percentage(const char *text, uint64_t *value)
{
    size_t whole = strspn(text, "0123456789"), point = text[whole] == '.';
    size_t decimals = strspn(text + whole + point, "0123456789");
    const char *rest = text + whole + point + decimals;
    *value = 0;
    for (size_t i = 0; i < whole + PERCENT_DECIMALS; i++)
        *value = 10 * *value +
                 (uint64_t)(i < whole + decimals ? text[i < whole ? i : i + point] - '0' : 0);
    return whole <= PERCENT_DECIMALS && (!*rest || strcmp(rest, "%") == 0);
}

static bool parse_word_set(const struct ct_option_spec *spec, const char *text, uint64_t *value)
{
    static const char *const everything[] = { "all", NULL };
    *value = 0;
    if (!spec->least && strcmp(text, "none") == 0)
        return true;
    for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
        size_t length = strcspn(text, ", ");
        int index = ct_word_index(spec->words, text, length);
        if (index < 0 && ct_word_index(everything, text, length) < 0)
            return false;
        *value |= index < 0 ? spec->most : UINT64_C(1) << index;
        text += length;
    }
    return true;
}

bool ct_option_parse(enum ct_option option, const char *text, uint64_t *value)
{
    const struct ct_option_spec *spec = &ct_options[option];
    bool parsed;
    if (option == CT_PERIOD && strcmp(text, "auto") == 0) {
        *value = CT_AUTOMATIC_PERIOD;
        return true;
    }
    if (spec->kind == CT_SWITCH || spec->kind == CT_CHOICE) {
        int index = ct_word_index(spec->words ? spec->words : switch_words, text, strlen(text));
        parsed = index >= 0;
        *value = (uint64_t)(spec->kind == CT_SWITCH ? index % 2 : index);
    } else if (spec->kind == CT_WORD_SET) {
        parsed = parse_word_set(spec, text, value);
    } else if (spec->kind == CT_PERCENTAGE) {
        parsed = parse_percentage(text, value);
    } else {
        parsed = parse_number(text, spec->kind == CT_BYTE_COUNT, value);
    }
    return parsed && ct_option_allows(option, *value);
}

static void format_word_set(const struct ct_option_spec *spec, uint64_t value, struct ct_text *text)
{
    const char *separator = "";
    size_t count = 0;
    while (spec->words[count] && value >> count & 1)
        count++;
    if (!value || !spec->words[count]) {
        ct_text_add(text, value ? "all" : "none");
        return;
    }
    for (int index = 0; spec->words[index]; index++) {
        if (value >> index & 1) {
            ct_text_add(text, separator);
            ct_text_add(text, spec->words[index]);
            separator = ",";
        }
    }
}

void ct_option_format(enum ct_option option, uint64_t value, struct ct_text *text)
{
    const struct ct_option_spec *spec = &ct_options[option];
    if (spec->kind == CT_CHOICE) {
        ct_text_add(text, spec->words[value]);
    } else if (spec->kind == CT_WORD_SET) {
        format_word_set(spec, value, text);
    } else if (option == CT_PERIOD && value == CT_AUTOMATIC_PERIOD) {
        ct_text_add(text, "auto");
    } else if (spec->kind == CT_PERCENTAGE) {
        ct_text_add_number(text, value / CT_ONE_PERCENT);
        ct_text_add(text, value % CT_ONE_PERCENT ? "." : "");
        for (uint64_t rest = value % CT_ONE_PERCENT; rest; rest = 10 * rest % CT_ONE_PERCENT)
            ct_text_add_number(text, 10 * rest / CT_ONE_PERCENT);
    } else {
        size_t unit = 0;
        for (; spec->kind == CT_BYTE_COUNT && units[unit] && value % KIB == 0; unit++)
            value /= KIB;
        ct_text_add_number(text, value);
        if (unit)
            ct_text_add_bytes(text, &units[unit - 1], 1);
    }
}

void ct_option_describe_allowed(enum ct_option option, struct ct_text *text)
{
    const struct ct_option_spec *spec = &ct_options[option];
    if (spec->kind == CT_SWITCH) {
        ct_text_add(text, "1, 0, on, off, true or false");
    } else if (spec->kind == CT_PATH) {
        ct_text_add(text, "a path of up to 4095 bytes");
    } else if (spec->words) {
        if (spec->kind == CT_WORD_SET)
            ct_text_add(text, spec->least ? "all, or a list from " : "all, none, or a list from ");
        int last = 0;
        while (spec->words[last + 1] && (uint64_t)last < spec->most)
            last++;
        for (int index = 0; index <= last; index++) {
            ct_text_add(text, index == 0 ? "" : index < last ? ", " : " or ");
            ct_text_add(text, spec->words[index]);
        }
    } else {
        ct_text_add(text, spec->kind == CT_NUMBER       ? "a whole number from "
                          : spec->kind == CT_PERCENTAGE ? "a percentage from "
                                                        : "a size from ");
        ct_option_format(option, spec->least, text);
        ct_text_add(text, " to ");
        ct_option_format(option, spec->most, text);
        ct_text_add(text, option == CT_PERIOD ? ", or auto" : "");
    }
}

void ct_option_variable(enum ct_option option, struct ct_text *text)
{
    ct_text_add(text, "COMPTRACE_");
    for (const char *c = ct_options[option].name; *c; c++)
        ct_text_add_bytes(text, &(char){ (char)(*c & ~0x20) }, 1);
}

void ct_options_resolve(uint64_t values[CT_SHARED_OPTIONS])
{
    values[CT_ENABLED] = values[CT_ENABLED] != 0;
    for (enum ct_option option = 0; option < CT_SHARED_OPTIONS; option++)
        if (!ct_option_allows(option, values[option]))
            values[option] = ct_options[option].initial;
    if (values[CT_PERIOD] == CT_AUTOMATIC_PERIOD && values[CT_MODE] == CT_MODE_CALLS)
        values[CT_PERIOD] = CALLS_PERIOD;
}

void ct_options_each(const uint64_t values[CT_SHARED_OPTIONS], ct_option_visitor *visit,
                     void *context)
{
    for (enum ct_option option = 0; option < CT_SHARED_OPTIONS; option++) {
        char value[CT_OPTION_TEXT_SIZE];
        struct ct_text text = ct_text_over(value, sizeof value);
        ct_option_format(option, values[option], &text);
        visit(context, ct_options[option].name, value, !ct_options[option].words);
    }
}

void ct_config_init(struct ct_config *config)
{
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++) {
        config->values[option] = ct_options[option].initial;
        config->given[option] = false;
    }
    /* Short enough to survive a JSON reader that has only doubles. */
    config->values[CT_SEED] = ct_arbitrary_number() >> 16;
    config->output[0] = config->live[0] = '\0';
}

/* The host may change its directory later. An empty path stays empty. */
static bool set_path(char path[PATH_MAX], const char *given)
{
    static char directory[PATH_MAX]; /* callers are serialised; the stack may be small */
    bool relative = *given && *given != '/' && getcwd(directory, sizeof directory);
    if ((relative ? strlen(directory) + 1 : 0) + strlen(given) >= PATH_MAX)
        return false;
    struct ct_text text = ct_text_over(path, PATH_MAX);
    if (relative) {
        ct_text_add(&text, directory);
        ct_text_add(&text, directory[1] ? "/" : "");
    }
    ct_text_add(&text, given);
    return true;
}

bool ct_config_set(struct ct_config *config, enum ct_option option, const char *text)
{
    uint64_t value = 0;
    bool allowed = ct_options[option].kind == CT_PATH
                       ? set_path(option == CT_OUTPUT ? config->output : config->live, text)
                       : ct_option_parse(option, text, &value);
    if (allowed) {
        config->values[option] = value;
        config->given[option] = true;
    }
    return allowed;
}

bool ct_config_read_variable(struct ct_config *config, enum ct_option option,
                             ct_complaint *complain)
{
    char variable[32], allowed[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(variable, sizeof variable);
    ct_option_variable(option, &text);
    const char *value = ct_getenv(variable);
    if (!value || config->given[option] || ct_config_set(config, option, value))
        return true;
    text = ct_text_over(allowed, sizeof allowed);
    ct_option_describe_allowed(option, &text);
    complain(variable, value, allowed);
    return false;
}

bool ct_config_read_environment(struct ct_config *config, ct_complaint *complain)
{
    bool all_allowed = true;
    for (enum ct_option option = 0; option < CT_OPTION_COUNT; option++)
        all_allowed &= ct_config_read_variable(config, option, complain);
    return all_allowed;
}
