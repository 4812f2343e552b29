#include "cli/engines/replay/replay.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "cli/engines/replay/player.h"

enum { LATE_NS = 1000000, SPIN_NS = 100000 };

/* Returns how late it is. It spins at the end: a sleep may overshoot by more than a call takes. */
static uint64_t wait_until(uint64_t due_ns)
{
    uint64_t now = ct_now_ns();
    for (; now < due_ns; now = ct_now_ns()) {
        uint64_t sleep_ns = due_ns - now - CT_MIN(due_ns - now, SPIN_NS);
        struct timespec pause = { (time_t)(sleep_ns / CT_NS_PER_SECOND),
                                  (long)(sleep_ns % CT_NS_PER_SECOND) };
        if (sleep_ns)
            nanosleep(&pause, NULL);
    }
    return now - due_ns;
}

static void note_lateness(struct ct_replay_result *result, uint64_t late_ns)
{
    result->is_paced = true;
    result->calls_over_1_ms_late += late_ns > LATE_NS;
    result->total_late_ns += late_ns;
    result->max_late_ns = CT_MAX(result->max_late_ns, late_ns);
}

static uint64_t peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_maxrss << 10;
}

struct ct_replay_result ct_replay(const char *path, double speed,
                                  const struct ct_algorithm *replacement)
{
    struct ct_replay_result result = { .replacement = replacement };
    struct ct_player player = { .replacement = replacement };
    struct ct_recording recording;
    struct ct_supplements supplements = { 0 };
    ct_recording_open_or_fail(&recording, path);
    recording.supplements = &supplements;
    uint64_t start_ns = ct_now_ns(), first_call_ns = 0;
    while (ct_recording_next_call(&recording)) {
        if (result.calls++ == 0) {
            first_call_ns = recording.call.unix_ns;
            start_ns = ct_now_ns();
        }
        if (speed > 0) {
            uint64_t offset_ns = CT_MAX(recording.call.unix_ns, first_call_ns) - first_call_ns;
            uint64_t due_ns = start_ns + (uint64_t)CT_MIN((double)offset_ns / speed, 0x1p62);
            note_lateness(&result, wait_until(due_ns));
        }
        ct_player_play(&player, &recording);
    }
    ct_recording_fail_if_damaged(&recording, path);
    result.losses = recording.losses;
    result.is_cut_off = !recording.has_end;
    ct_player_finish(&player, result.is_cut_off || result.losses.buffer_full ||
                                  result.losses.too_large || result.losses.over_max_size);
    result.elapsed_ns = ct_now_ns() - start_ns;
    result.peak_bytes = peak_memory();
    result.frames = player.frames;
    player.frames = (struct ct_replayed_frames){ 0 };
    ct_player_free(&player);
    ct_recording_close(&recording);
    ct_arena_free(&supplements.arena);
    return result;
}
