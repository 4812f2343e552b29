/* comptrace_ctl: options and statistics by name. */
#include <errno.h>
#include <string.h>

#include "base/os.h"
#include "process/start.h"
#include "profile/statistics.h"

/* The caller's buffers. Either may be absent. */
struct exchange {
    void *old_value;
    size_t *old_size;
    const void *new_value;
    size_t new_size;
};

static int give_text(const struct exchange *exchange, const char *text)
{
    if (!exchange->old_size)
        return exchange->old_value ? -EINVAL : 0;
    size_t room = *exchange->old_size;
    *exchange->old_size = strlen(text) + 1;
    if (!exchange->old_value)
        return 0;
    if (room < *exchange->old_size)
        return -ERANGE;
    memcpy(exchange->old_value, text, *exchange->old_size);
    return 0;
}

static bool is_number_size(size_t size)
{
    return size == sizeof(bool) || size == sizeof(uint32_t) || size == sizeof(uint64_t);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a narrower number is a prefix");

static int give_number(const struct exchange *exchange, uint64_t number)
{
    if (!exchange->old_size)
        return exchange->old_value ? -EINVAL : 0;
    size_t size = *exchange->old_size;
    bool fits = size == sizeof number || number <= (size == sizeof(bool) ? 1 : UINT32_MAX);
    if (exchange->old_value && is_number_size(size) && fits) {
        memcpy(exchange->old_value, &number, size);
        return 0;
    }
    *exchange->old_size = sizeof number;
    return !exchange->old_value ? 0 : is_number_size(size) ? -ERANGE : -EINVAL;
}

static int give_option(const struct ct_profile *profile, enum ct_option option,
                       const struct exchange *exchange)
{
    const struct ct_config *config = &ct_process->config;
    if (option == CT_OUTPUT)
        return give_text(exchange, config->output);
    if (option == CT_LIVE)
        return give_text(exchange, profile->is_live ? config->live : "");
    if (option == CT_MEMORY)
        return give_number(exchange, profile->size);
    uint64_t options[CT_OPTION_COUNT];
    memcpy(options, config->values, sizeof options);
    ct_profile_current_options(profile, options);
    if (!ct_option_is_text(option))
        return give_number(exchange, options[option]);
    char buffer[CT_OPTION_TEXT_SIZE];
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    ct_option_format(option, options[option], &text);
    return give_text(exchange, buffer);
}

/* The new value as text, or NULL if it is too long. */
static const char *new_text(enum ct_option option, const struct exchange *exchange)
{
    static char buffer[PATH_MAX]; /* under the lock */
    struct ct_text text = ct_text_over(buffer, sizeof buffer);
    if (ct_option_is_text(option)) {
        ct_text_add_bytes(&text, exchange->new_value,
                          strnlen(exchange->new_value, exchange->new_size));
    } else if (is_number_size(exchange->new_size)) {
        uint64_t number = 0;
        memcpy(&number, exchange->new_value, exchange->new_size);
        ct_text_add_number(&text, number);
    }
    return text.overflowed ? NULL : buffer;
}

static bool take_value(struct ct_config *config, enum ct_option option,
                       const struct exchange *exchange)
{
    const char *text = new_text(option, exchange);
    return text && ct_config_set(config, option, text);
}

/* For an option that was acted on at start-up. A program may still set again what it has read. */
static int keep_value(enum ct_option option, const struct exchange *exchange)
{
    const char *text = new_text(option, exchange);
    uint64_t value;
    if (!text || !ct_option_parse(option, text, &value))
        return -EINVAL;
    return value == ct_process->config.values[option] ? 0 : -EBUSY;
}

static int change_mapping(struct ct_profile *profile, enum ct_option option,
                          const struct exchange *exchange)
{
    struct ct_config *config = &ct_process->config;
    if (profile->is_live || CT_LOAD(ct_process->saw_call))
        return -EBUSY;
    config->live[0] = '\0';
    config->values[CT_MEMORY] = profile->size;
    ct_profile_options(profile, config->values, CT_SHARED_OPTIONS);
    const char *cause;
    int error = take_value(config, option, exchange) ? ct_replace_profile(&cause) : -EINVAL;
    if (error)
        config->live[0] = '\0';
    return error;
}

static int control_option(enum ct_option option, const struct exchange *exchange)
{
    struct ct_profile *profile = ct_start();
    struct ct_config *config = &ct_process->config;
    int error = give_option(profile, option, exchange);
    if (error || !exchange->new_value)
        return error;
    if (option == CT_MEMORY || option == CT_LIVE)
        return change_mapping(profile, option, exchange);
    if (option == CT_PATCH)
        return keep_value(option, exchange);
    if (!take_value(config, option, exchange))
        return -EINVAL;
    ct_apply_own_options();
    if (option == CT_SEED)
        CT_STORE(profile->header->samplers_started, 0);
    if (option < CT_SHARED_OPTIONS)
        ct_profile_set_option(profile, option, config->values[option]);
    return 0;
}

int comptrace_ctl(const char *name, void *old_value, size_t *old_size, const void *new_value,
                  size_t new_size)
{
    struct exchange exchange = { .old_value = old_value,
                                 .new_value = new_value,
                                 .new_size = new_size };
    exchange.old_size = old_size;
    const struct ct_profile *profile = ct_start();
    if (!name || !profile)
        return name ? -ENOMEM : -EINVAL;

    int option = ct_option_find(name);
    if (option >= 0) {
        struct ct_host_state host_state = ct_host_state_save();
        pthread_mutex_lock(&ct_process->config_lock);
        int error = control_option((enum ct_option)option, &exchange);
        pthread_mutex_unlock(&ct_process->config_lock);
        /* Outside the lock: a constructor that holds the loader's lock may be waiting for ours. */
        if (new_value && !error)
            ct_load_unwinder(ct_start());
        ct_host_state_restore(host_state);
        return error;
    }
    if (strcmp(name, "version") == 0)
        return new_value ? -EPERM : give_text(&exchange, COMPTRACE_VERSION);
    uint64_t value;
    if (!ct_read_statistic(profile, name, &value))
        return -ENOENT;
    return new_value ? -EPERM : give_number(&exchange, value);
}
