#include "cli/support/flags.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/support/figures.h"
#include "cli/support/messages.h"

int ct_next_flag(int argc, char **argv, const char *letters, const struct option *flags,
                 const char *help)
{
    int flag = getopt_long(argc, argv, letters, flags, NULL);
    if (flag == ':')
        ct_fail("%s needs a value", argv[optind - 1]);
    if (flag == '?')
        ct_fail("unknown option %s; see `comptrace %s --help`",
                optopt > 0 && optopt < 0x80 ? (char[]){ '-', (char)optopt, '\0' }
                                            : argv[optind - 1],
                argv[0]);
    if (flag == 'h' && help) {
        fputs(help, stdout);
        exit(0);
    }
    return flag == -1 ? 0 : flag;
}

struct ct_word_list ct_join_words(const char *const *words, const char *last_separator)
{
    struct ct_word_list list;
    struct ct_text text = ct_text_over(list.text, sizeof list.text);
    for (size_t i = 0; words[i]; i++) {
        ct_text_add(&text, i == 0 ? "" : words[i + 1] ? ", " : last_separator);
        ct_text_add(&text, words[i]);
    }
    return list;
}

int ct_flag_word(const char *flag, const char *const *words)
{
    int index = ct_word_index(words, optarg, strlen(optarg));
    if (index < 0)
        ct_fail("%s %s is not allowed; expected %s", flag, optarg,
                ct_join_words(words, " or ").text);
    return index;
}

double ct_flag_number(const char *flag, double least, double most)
{
    char *end;
    double number = strtod(optarg, &end);
    if (end == optarg || *end || !(number >= least && number <= most))
        ct_fail("%s %s is not allowed; expected a number from %.10g to %.10g", flag, optarg, least,
                most);
    return number;
}

uint64_t ct_flag_seconds(const char *flag)
{
    return (uint64_t)(ct_flag_number(flag, 0.01, 1e6) * CT_NS_PER_SECOND);
}

static bool read_digits(uint64_t *number, char **end)
{
    errno = 0;
    *number = strtoull(optarg, end, 10);
    return *optarg >= '0' && *optarg <= '9' && !errno;
}

uint64_t ct_flag_count(const char *flag, uint64_t least, uint64_t most)
{
    char *end;
    uint64_t count;
    if (!read_digits(&count, &end) || *end || count < least || count > most)
        ct_fail("%s %s is not allowed; expected a whole number from %ju to %ju", flag, optarg,
                (uintmax_t)least, (uintmax_t)most);
    return count;
}

uint64_t ct_flag_size(const char *flag, uint64_t least, uint64_t most)
{
    static const char *const units[] = { "", "K", "M", "G", NULL };
    char *end;
    uint64_t size;
    int unit = read_digits(&size, &end) ? ct_word_index(units, end, strlen(end)) : -1;
    if (unit < 0 || size > most >> 10 * unit || size << 10 * unit < least)
        ct_fail("%s %s is not allowed; expected a size from %s to %s, such as 64M", flag, optarg,
                CT_BYTES(least), CT_BYTES(most));
    return size << 10 * unit;
}

const char *ct_flag_output(void)
{
    return strcmp(optarg, "-") == 0 ? NULL : optarg;
}

void ct_expect_operands(int argc, char **argv, int least, int most, const char *usage)
{
    if (argc - optind < least || argc - optind > most)
        ct_fail("expected `comptrace %s %s`; see `comptrace %s --help`", argv[0], usage, argv[0]);
}
