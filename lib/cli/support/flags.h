/* Reading a subcommand's flags. Whatever is not allowed ends the command with an error. */
#ifndef CT_CLI_SUPPORT_FLAGS_H
#define CT_CLI_SUPPORT_FLAGS_H

#include <getopt.h>
#include <stdint.h>

#define CT_FLAG(name, value)                                                                       \
    {                                                                                              \
        name, required_argument, NULL, value                                                       \
    }
#define CT_SWITCH_FLAG(name, value)                                                                \
    {                                                                                              \
        name, no_argument, NULL, value                                                             \
    }
#define CT_HELP_FLAG CT_SWITCH_FLAG("help", 'h')
#define CT_OUTPUT_FLAG CT_FLAG("output", 'o')

/*
 * getopt_long, with 0 after the last flag. `letters` must have a ':' first, or after a '+'. Unless
 * `help` is NULL, -h prints it and exits.
 */
int ct_next_flag(int argc, char **argv, const char *letters, const struct option *flags,
                 const char *help);

struct ct_word_list {
    char text[512];
};

/* For a message: "a, b or c", if `last_separator` is " or ". `words` ends in NULL. */
struct ct_word_list ct_join_words(const char *const *words, const char *last_separator);

/* These read `optarg`. `flag` is for the error message. */
int ct_flag_word(const char *flag, const char *const *words);
double ct_flag_number(const char *flag, double least, double most);
uint64_t ct_flag_count(const char *flag, uint64_t least, uint64_t most);
/* In nanoseconds. */
uint64_t ct_flag_seconds(const char *flag);
/* May end in K, M or G. */
uint64_t ct_flag_size(const char *flag, uint64_t least, uint64_t most);
/* NULL for "-". */
const char *ct_flag_output(void);

/* Checks the number of the other arguments. `usage` names them, as in "OLD NEW". */
void ct_expect_operands(int argc, char **argv, int least, int most, const char *usage);

#endif
