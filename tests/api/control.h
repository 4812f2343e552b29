/* For tests of the public interface, which are built for each way of getting the library in. */
#ifndef CONTROL_H
#define CONTROL_H

#include "../test.h"

#include <comptrace.h>

#ifdef PRELOADED
#pragma weak comptrace_begin
#pragma weak comptrace_capture_stack
#pragma weak comptrace_ctl
#pragma weak comptrace_disable
#pragma weak comptrace_enable
#pragma weak comptrace_end
#pragma weak comptrace_is_enabled
#pragma weak comptrace_label_set
#pragma weak comptrace_labels_clear
#pragma weak comptrace_reset
#pragma weak comptrace_ring_read
#pragma weak comptrace_set_callback
#pragma weak comptrace_snapshot_free
#pragma weak comptrace_snapshot_print
#pragma weak comptrace_snapshot_site
#pragma weak comptrace_snapshot_take
#pragma weak comptrace_snapshot_total
#pragma weak comptrace_snapshot_write
#endif

static inline void set_number(const char *name, uint64_t value)
{
    assert_int_equal(comptrace_ctl(name, NULL, NULL, &value, sizeof value), 0);
}

static inline void set_text(const char *name, const char *value)
{
    assert_int_equal(comptrace_ctl(name, NULL, NULL, value, strlen(value)), 0);
}

static inline uint64_t number(const char *name)
{
    uint64_t value = 0;
    size_t size = sizeof value;
    assert_int_equal(comptrace_ctl(name, &value, &size, NULL, 0), 0);
    return value;
}

static inline void start_afresh(const char *mode, uint64_t period)
{
    set_text("mode", mode);
    set_number("period", period);
    set_number("warmup", 0);
    set_number("depth", 64);
    set_text("codecs", "all");
    set_text("unwinder", "libunwind");
    comptrace_set_callback(NULL);
    comptrace_labels_clear();
    comptrace_reset();
    comptrace_enable();
}

static inline int keep_every_call(void **state)
{
    (void)state;
    start_afresh("calls", 1);
    return 0;
}

/* Leaves nothing for the exit to print. */
static inline int say_nothing_at_exit(void **state)
{
    (void)state;
    set_text("output", "/dev/null");
    return 0;
}

#define AFRESH(test) cmocka_unit_test_setup(test, keep_every_call)

static inline size_t site_count(const comptrace_snapshot *snapshot)
{
    size_t count = 0;
    while (comptrace_snapshot_site(snapshot, count))
        count++;
    return count;
}

#endif
