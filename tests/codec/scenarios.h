/*
 * A scenario uses one wrapped function, and keeps its own count of calls and bytes. scenarios.c
 * runs each at two sizes and in each mode. Without the library it prints what the bare codec gave.
 */
#ifndef SCENARIOS_H
#define SCENARIOS_H

#include <comptrace.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { LARGE = 300000, ROOM = 2 * LARGE, PIECE = 7000, DICTIONARY_SIZE = 4096 };
enum { NO_LEVEL = COMPTRACE_LEVEL_UNKNOWN };

/* The first four are enum comptrace_flag's. */
enum trait {
    PLAIN = 0,
    DICTIONARY = COMPTRACE_DICTIONARY,
    STREAMED = COMPTRACE_STREAMED,
    FAILS = COMPTRACE_FAILED,
    FILE_LAYER = 1 << 16, /* counted at the calls under it, whose number is the codec's business */
    NEEDS_INNER_CALLS = 1 << 17,
    MIXED = 1 << 18,     /* its calls differ in settings, or its output is not the text */
    UNIFORM = 1 << 19,   /* all its calls have the dictionary, or none has */
    ONLY_SMALL = 1 << 20 /* it is slow, and its wrapper is like others that get both sizes */
};

struct scenario {
    const char *name;
    void (*run)(void);
    enum comptrace_direction direction;
    int level;
    unsigned window_log, traits;
};

void add_scenario(struct scenario scenario);

#define SCENARIO(name, direction, level, window_log, traits)                                       \
    static void run_##name(void);                                                                  \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        struct scenario scenario = { #name, run_##name, direction, level, window_log, traits };    \
        add_scenario(scenario);                                                                    \
    }                                                                                              \
    static void run_##name(void)
#define COMPRESSES(name, level, window_log, traits)                                                \
    SCENARIO(name, COMPTRACE_COMPRESS, level, window_log, traits)
#define DECOMPRESSES(name, traits) SCENARIO(name, COMPTRACE_DECOMPRESS, NO_LEVEL, 0, traits)

/* A scenario reads `length` bytes of `text`, or one of `packed`, and writes to `out`. */
extern char text[LARGE], dictionary[DICTIONARY_SIZE], out[ROOM];
extern size_t length;
extern struct packed {
    char bytes[ROOM];
    size_t size;
} packed[5];

/* Each codec's file has these two. The second fills `packed` for the current size. */
extern const char codec_name[];
void pack_inputs(void);

/* One call. `result` is whatever it returned, which must be as without the library. */
void tally(long long result, size_t input, size_t output);
void tally_failure(long long result, size_t input);
/* A file that is empty at first, and its path. */
const char *scratch_file(void);
size_t read_scratch_file(char *bytes);
void write_scratch_file(const struct packed *content);

void check_that(bool holds, const char *what, int line);
#define CHECK(condition) check_that(condition, #condition, __LINE__)

static inline size_t piece_of(size_t left)
{
    return left < PIECE ? left : (size_t)PIECE;
}

#ifdef __cplusplus
}
#endif

#endif
