/* What `serve` has seen of its files in the last minutes, as plain data. */
#ifndef CT_CLI_MODEL_HISTORY_H
#define CT_CLI_MODEL_HISTORY_H

#include "snapshot/snapshot.h"

/* What a codec or some sites did in an interval. Floats halve the history, and suit a rate. */
struct ct_activity {
    float samples;
    float values[CT_ESTIMATES], variances[CT_ESTIMATES];
    float unsampled_variances[CT_ESTIMATES]; /* the sites of one interval share these */
};

struct ct_activity ct_activity_of(const struct ct_site *site);
void ct_activity_add(struct ct_activity *sum, const struct ct_activity *part);

/* Its calls and bytes are exact. */
struct ct_codec_activity {
    char codec[CT_CODEC_NAME_SIZE];
    enum comptrace_direction direction;
    struct ct_activity activity;
};

struct ct_site_activity {
    uint64_t id; /* 0 for an overflow site, and the sum of those that there was no room for */
    struct ct_activity activity;
};

enum ct_event {
    CT_SERVICE_EXITED,
    CT_SERVICE_STARTED,
    CT_SERVICE_RESTARTED,
    /* From here on, what the file gained in the interval is not known. */
    CT_FILE_RESET,
    CT_FILE_REPLACED,
    CT_FILE_LOST,
    CT_FILE_BACK,
    CT_SWITCHED_OFF,
    CT_SWITCHED_ON,
    CT_EVENTS
};

/* From one reading of the files to the next. The times are Unix time, and never go back. */
struct ct_interval {
    uint64_t start_ms, end_ms;
    unsigned events; /* a bit for each enum ct_event */
    bool has_rates;  /* or else it has no codecs and sites either */
    struct ct_codec_activity *codecs;
    struct ct_site_activity *sites;
    size_t codec_count, site_count;
};

/* Adds what a file gained, as ct_change_between gives it. */
void ct_interval_add(struct ct_interval *interval, const comptrace_snapshot *change);
/* Frees its codecs and sites. */
void ct_interval_clear(struct ct_interval *interval);

enum ct_file_state {
    CT_FILE_MISSING,
    CT_FILE_UNREADABLE,
    CT_FILE_SAVED, /* not a live file */
    CT_FILE_OFF,
    CT_FILE_COUNTING
};

/* Not every process can announce itself: see profile/writers.h. */
enum ct_service_state {
    CT_SERVICE_UNKNOWN,
    CT_SERVICE_RUNS,
    CT_SERVICE_IS_GONE,
    CT_SERVICE_WAS_GONE /* if it is back, that is not known until its first sample */
};

struct ct_file_status {
    const char *path;
    enum ct_file_state state;
    enum ct_service_state service;
    int error; /* the errno of opening it, or 0 */
};

enum { CT_HISTORY_INTERVALS = 900 };

struct ct_history {
    uint64_t start_ms, now_ms; /* of the server */
    struct ct_file_status *files;
    size_t file_count;
    struct ct_interval intervals[CT_HISTORY_INTERVALS]; /* a ring */
    uint64_t interval_count;                            /* since the start */
};

#endif
