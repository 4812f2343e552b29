/* The one table of options, behind the environment, comptrace_ctl, the flags and their help. */
#ifndef CT_CONFIG_OPTIONS_H
#define CT_CONFIG_OPTIONS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* The first CT_SHARED_OPTIONS live in the profile's header, at these places. */
enum ct_option {
    CT_ENABLED,
    CT_MODE,
    CT_PERIOD,
    CT_WARMUP,
    CT_SEED,
    CT_UNWINDER,
    CT_DEPTH,
    CT_CODECS,
    CT_OVERHEAD,
    CT_MEMORY,
    CT_CLOCK,
    CT_PATCH,
    CT_LANGUAGES_READ,
    CT_THREADS,
    CT_PROCESSES,
    CT_OUTPUT,
    CT_LIVE,
    CT_OPTION_COUNT,
    CT_SHARED_OPTIONS = CT_MEMORY
};

enum ct_mode { CT_MODE_COST, CT_MODE_CALLS, CT_MODE_COUNT };

/* How a stack is captured. The `unwinder` option cannot choose the last, the host's own hook. */
enum ct_unwinder { CT_LIBUNWIND, CT_LIBGCC, CT_NO_UNWINDER, CT_HOST_UNWINDER, CT_UNWINDER_COUNT };
extern const char *const ct_unwinder_names[];

/* Any process can write to a live file, so this option is each process's own. */
enum ct_clock_choice { CT_CLOCK_AUTO, CT_CLOCK_CPU, CT_CLOCK_ELAPSED };

/* Whose frames can be read. Live files store these numbers. */
enum ct_language { CT_PYTHON, CT_JAVA, CT_LANGUAGES };
extern const char *const ct_language_names[];

/* The key of the label that the `threads` option adds. */
#define CT_THREAD_LABEL "thread"
/* That of `processes`. A scanned site has it too, if its process was still running. */
#define CT_PID_LABEL "pid"

enum { CT_DEPTH_LIMIT = 256, CT_AUTOMATIC_PERIOD = 0, CT_ONE_PERCENT = 10000 };

enum ct_option_kind {
    CT_SWITCH,
    CT_NUMBER,
    CT_BYTE_COUNT, /* a number that may end in K, M or G */
    CT_PERCENTAGE, /* written as 0.03, and held in millionths */
    CT_CHOICE,     /* the value is the word's place in `words` */
    CT_WORD_SET,   /* the value has a bit for each of `words` */
    CT_PATH
};

struct ct_option_spec {
    const char *name;
    enum ct_option_kind kind;
    uint64_t initial, least, most;
    const char *const *words;
    const char *meaning;
    const char *initial_text; /* where `initial` does not tell the whole story */
};

extern const struct ct_option_spec ct_options[CT_OPTION_COUNT];

struct ct_config {
    uint64_t values[CT_OPTION_COUNT];
    bool given[CT_OPTION_COUNT];
    char output[PATH_MAX], live[PATH_MAX];
};

enum { CT_OPTION_TEXT_SIZE = 160 };

/* Returns the option, or -1. */
int ct_option_find(const char *name);
bool ct_option_is_text(enum ct_option option);
bool ct_option_allows(enum ct_option option, uint64_t value);
/* Not for paths. */
bool ct_option_parse(enum ct_option option, const char *text, uint64_t *value);
void ct_option_format(enum ct_option option, uint64_t value, struct ct_text *text);
/* Such as "cost, calls or count". */
void ct_option_describe_allowed(enum ct_option option, struct ct_text *text);
/* Such as "COMPTRACE_MODE". */
void ct_option_variable(enum ct_option option, struct ct_text *text);

/*
 * Turns the shared options, as stored, into those in force. Anyone may have written to a live
 * file, so a value that is not allowed becomes the default. In cost mode an unset period
 * stays CT_AUTOMATIC_PERIOD.
 */
void ct_options_resolve(uint64_t values[CT_SHARED_OPTIONS]);

/* Calls `visit` with each shared option's name and value as text. */
typedef void ct_option_visitor(void *context, const char *name, const char *value, bool is_number);
void ct_options_each(const uint64_t values[CT_SHARED_OPTIONS], ct_option_visitor *visit,
                     void *context);

/* The defaults, with a random seed. */
void ct_config_init(struct ct_config *config);
/* Changes nothing if the text is not allowed. A relative path is made absolute. */
bool ct_config_set(struct ct_config *config, enum ct_option option, const char *text);
/* Fills the options not yet given from COMPTRACE_*. A wrong value goes to `complain`. */
typedef void ct_complaint(const char *variable, const char *value, const char *allowed);
bool ct_config_read_environment(struct ct_config *config, ct_complaint *complain);
/* The same for one option. */
bool ct_config_read_variable(struct ct_config *config, enum ct_option option,
                             ct_complaint *complain);

#endif
