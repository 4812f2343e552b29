#include "cli/engines/live/top.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/formats/top_screen.h"
#include "cli/input/load.h"
#include "cli/model/change.h"
#include "cli/model/filter.h"
#include "cli/model/merge.h"
#include "cli/support/output.h"
#include "cli/support/stop_signals.h"

/* When the output has no size of its own, as a pipe has not. */
enum { DEFAULT_ROWS = 24, DEFAULT_COLUMNS = 120 };

static const char clear_screen[] = "\033[H\033[J";

static comptrace_snapshot *filtered_change(struct ct_top *top, const struct ct_reading *before,
                                           const struct ct_reading *now)
{
    comptrace_snapshot *change = ct_symbolized(ct_change_between(before, now), &top->symbolizer);
    ct_filter_apply(&top->filter, change);
    return change;
}

static void draw(struct ct_top *top, const struct ct_reading *before, const struct ct_reading *now,
                 bool is_terminal)
{
    struct winsize size;
    if (!is_terminal || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col)
        size = (struct winsize){ .ws_row = DEFAULT_ROWS, .ws_col = DEFAULT_COLUMNS };
    comptrace_snapshot *interval = filtered_change(top, before, now);
    comptrace_snapshot *whole = filtered_change(top, NULL, now);
    const struct ct_top_screen screen = { .title = top->live_path,
                                          .rows = size.ws_row,
                                          .columns = size.ws_col,
                                          .interval = interval,
                                          .whole = whole };
    /* Written in one piece, so that the screen does not flicker. */
    struct ct_output output;
    FILE *file = ct_output_begin(&output);
    if (is_terminal)
        fputs(clear_screen, file);
    ct_print_top_screen(file, &screen);
    ct_output_finish(&output, NULL);
    ct_snapshot_free(interval);
    ct_snapshot_free(whole);
}

/* False if it is time to quit. `keyboard` is a descriptor, or -1. */
static bool wait_for_interval(const struct ct_top *top, int keyboard)
{
    for (uint64_t end = ct_now_ns() + top->interval_ns; ct_wait_until(end, keyboard);) {
        char key;
        if (ct_now_ns() >= end)
            return true;
        if (read(keyboard, &key, 1) != 1 || key == 'q')
            break;
    }
    return false;
}

static bool refresh_until_stopped(struct ct_top *top, bool is_terminal, int keyboard)
{
    struct ct_reading before, now;
    bool was_read = ct_load_reading(&before, top->live_path);
    while (was_read && wait_for_interval(top, keyboard)) {
        was_read = ct_load_reading(&now, top->live_path);
        if (was_read)
            draw(top, &before, &now, is_terminal);
        ct_reading_free(&before);
        before = now;
        if (!is_terminal)
            break;
    }
    ct_reading_free(&before);
    return was_read;
}

bool ct_top_run(struct ct_top *top)
{
    /* ct_load would take a saved profile too, so first make sure that this is a live file. */
    struct ct_live_files live;
    if (!ct_live_files_open(&live, top->live_path, false))
        return false;
    ct_live_files_close(&live);

    struct termios original;
    bool is_terminal = isatty(STDOUT_FILENO);
    bool has_keyboard = is_terminal && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                        tcgetattr(STDIN_FILENO, &original) == 0;
    ct_catch_stop_signals();
    if (has_keyboard) {
        struct termios unbuffered = original;
        unbuffered.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        unbuffered.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
    }
    bool done = refresh_until_stopped(top, is_terminal, has_keyboard ? STDIN_FILENO : -1);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    return done;
}
