/* comptrace record */
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands/subcommand.h"
#include "cli/commands/symbol_flags.h"
#include "cli/commands/tag_flags.h"
#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/engines/recorder/call_selector.h"
#include "cli/formats/recording/reader.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/launch/environment.h"
#include "cli/launch/foreground.h"
#include "cli/model/copy_sites.h"
#include "cli/model/merge.h"
#include "cli/support/child.h"
#include "cli/support/figures.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

static const char help[] =
    "Usage: comptrace record [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "Runs a command, and keeps its codec calls for `replay` and `advise`. THE FILE HOLDS\n"
    "THE DATA THAT WAS COMPRESSED, so only you can read it. The command keeps its stdio,\n"
    "signals and exit status.\n\n"
    "  -o FILE            the recording (default comptrace.rec)\n"
    "  --max-size SIZE    the file's limit (default none, or 256M with --sample)\n"
    "  --sample           stay within that by a weighted choice of whole frames from\n"
    "                     the whole run, and not by leaving out its end\n"
    "  --buffer SIZE      the shared memory that calls pass through (default 256M)\n"
    "  --lossless         make the command wait when that is full, and drop "
    "nothing\n" CT_TAG_FLAG_HELP CT_SYMBOL_FLAGS_HELP "\n"
    "Example:\n"
    "  comptrace record -o tar.rec -- bsdtar --zstd -cf include.tar.zst /usr/include\n";

enum { FLAG_MAX_SIZE = 0x100, FLAG_SAMPLE, FLAG_BUFFER, FLAG_LOSSLESS };
enum {
    IDLE_MICROSECONDS = 2000,
    BEAT_MICROSECONDS = 20000,
    ROOM_FOR_THE_END = 32 << 10,
    USUAL_SIZE = 256 << 20
};
#define SITES_EVERY_NS (CT_NS_PER_SECOND / 4)

struct recorder {
    const char *output, *command;
    uint64_t buffer_size;
    bool is_lossless;
    struct ct_tags tags;
    struct ct_symbolizer symbolizer;
    struct ct_launch launch;
    struct ct_keeper keeper;
    struct ct_table
        sites; /* those that the calls have named; the value is set once it is written */
    size_t sites_written;
    atomic_bool command_ended;
};

static void read_request(struct recorder *recorder, int argc, char **argv)
{
    static const struct option flags[] = { CT_HELP_FLAG,
                                           CT_OUTPUT_FLAG,
                                           CT_FLAG("max-size", FLAG_MAX_SIZE),
                                           CT_SWITCH_FLAG("sample", FLAG_SAMPLE),
                                           CT_FLAG("buffer", FLAG_BUFFER),
                                           CT_SWITCH_FLAG("lossless", FLAG_LOSSLESS),
                                           CT_TAG_FLAG,
                                           CT_SYMBOL_FLAGS,
                                           { 0 } };
    struct ct_keeper *keeper = &recorder->keeper;
    for (int flag; (flag = ct_next_flag(argc, argv, "+:ho:", flags, help));) {
        if (flag == 'o')
            recorder->output = ct_flag_output() ? optarg : "/dev/stdout";
        else if (flag == FLAG_MAX_SIZE)
            keeper->max_size = ct_flag_size("--max-size", 128 << 10, UINT64_C(1) << 50);
        else if (flag == FLAG_BUFFER)
            recorder->buffer_size = ct_flag_size("--buffer", 64 << 10, UINT64_C(2) << 30);
        else if (flag == FLAG_SAMPLE)
            keeper->samples = true;
        else if (flag == FLAG_LOSSLESS)
            recorder->is_lossless = true;
        else if (!ct_read_tag_flag(&recorder->tags, flag))
            ct_read_symbol_flag(&recorder->symbolizer.paths, flag);
    }
    ct_expect_operands(argc, argv, 1, INT_MAX, "-- COMMAND");
    recorder->command = argv[optind];
    if (!keeper->max_size)
        keeper->max_size = keeper->samples ? USUAL_SIZE : UINT64_MAX;
    keeper->reserved = ROOM_FOR_THE_END;
}

static int add_to_buffer(void *buffer, const char *bytes, size_t size)
{
    ct_buffer_add(buffer, bytes, size);
    return 0;
}

/* Returns the record's size. */
static size_t write_profile(struct recorder *recorder, enum ct_record_type type, const uint64_t *id,
                            const comptrace_snapshot *profile)
{
    struct ct_keeper *keeper = &recorder->keeper;
    struct ct_buffer body = { 0 };
    if (id)
        ct_buffer_add(&body, id, sizeof *id);
    if (ct_render(profile, (struct ct_render_options){ .format = CT_FORMAT_JSON }, add_to_buffer,
                  &body) != 0)
        ct_out_of_memory();
    if (keeper->file.size + body.size + (id ? ROOM_FOR_THE_END / 2 : 0) < keeper->max_size)
        ct_record_file_add(&keeper->file, type, body.bytes, body.size);
    free(body.bytes);
    return body.size;
}

/* Each is written soon after its first call, in case we are killed, and again at the end. */
static comptrace_snapshot *write_sites(struct recorder *recorder, bool all)
{
    comptrace_snapshot *profile =
        ct_symbolized(ct_load_mapping(&recorder->launch.profile), &recorder->symbolizer);
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct ct_site *site = profile->sites.items[i];
        struct ct_entry *entry = ct_intern(&recorder->keeper.arena, &recorder->sites,
                                           &site->public.id, sizeof site->public.id);
        if (entry->value && !all)
            continue;
        comptrace_snapshot *alone = ct_check_alloc(ct_snapshot_new());
        ct_copy_site(alone, site, CT_ADD_SUMS);
        size_t size =
            write_profile(recorder, CT_RECORD_SITE, &site->public.id, ct_merge_finish(alone, NULL));
        recorder->keeper.reserved += entry->value ? 0 : size + size / 2;
        entry->value = entry;
        ct_snapshot_free(alone);
    }
    recorder->sites_written = recorder->sites.count;
    return profile;
}

static void write_meta(struct recorder *recorder, comptrace_snapshot *profile, uint64_t cpu_ns)
{
    profile->command = ct_snapshot_string(profile, ct_base_name(recorder->command));
    profile->cpu_ns = cpu_ns;
    profile->sites.count = 0;
    ct_apply_tags(&recorder->tags, profile);
    write_profile(recorder, CT_RECORD_META, NULL, ct_merge_finish(profile, NULL));
    ct_snapshot_free(profile);
}

static void *drain(void *context)
{
    struct recorder *recorder = context;
    struct ct_call_buffer *call_buffer = &recorder->launch.call_buffer;
    struct ct_recorded_call *call =
        ct_check_alloc(malloc(sizeof *call + call_buffer->capacity / 2));
    for (uint64_t sites_due = 0;;) {
        bool is_last = atomic_load(&recorder->command_ended);
        bool took = ct_call_buffer_take(call_buffer, call, (char *)(call + 1), is_last);
        if (took) {
            ct_intern(&recorder->keeper.arena, &recorder->sites, &call->site_id,
                      sizeof call->site_id);
            ct_keeper_offer(&recorder->keeper, call);
        }
        if (recorder->sites.count > recorder->sites_written && ct_now_ns() >= sites_due) {
            ct_snapshot_free(write_sites(recorder, false));
            ct_record_file_flush(&recorder->keeper.file);
            sites_due = ct_now_ns() + SITES_EVERY_NS;
        }
        if (!took && is_last)
            break;
        if (!took && recorder->keeper.received)
            ct_record_file_flush(&recorder->keeper.file);
        if (!took)
            usleep(IDLE_MICROSECONDS);
    }
    free(call);
    return NULL;
}

/* On a thread of its own, so that hosts go on waiting for a slow disk, but not for our death. */
static void *beat(void *context)
{
    struct recorder *recorder = context;
    while (!atomic_load(&recorder->command_ended)) {
        CT_ADD(recorder->launch.call_buffer.header->heartbeat, 1);
        usleep(BEAT_MICROSECONDS);
    }
    return NULL;
}

static pthread_t start_thread(void *(*work)(void *), struct recorder *recorder)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, recorder) != 0) {
        ct_launch_clean_up(&recorder->launch, false);
        ct_fail("cannot start a thread");
    }
    return thread;
}

static bool finish(struct recorder *recorder, uint64_t cpu_ns)
{
    struct ct_keeper *keeper = &recorder->keeper;
    comptrace_snapshot *profile = write_sites(recorder, true);
    uint64_t calls = 0;
    for (size_t i = 0; i < profile->totals.count; i++)
        calls += ((const struct comptrace_total *)profile->totals.items[i])->calls;
    if (!calls) {
        ct_explain_empty_profile(profile, recorder->command);
        ct_render_to_fd(profile, (struct ct_render_options){ .style = CT_BRIEF_STYLE },
                        STDERR_FILENO);
    }
    /* The totals are exact, so they tell what never arrived. */
    uint64_t missing = calls - CT_MIN(calls, keeper->received);
    keeper->losses.too_large =
        CT_MIN(CT_LOAD(recorder->launch.call_buffer.header->too_large), missing);
    keeper->losses.buffer_full = missing - keeper->losses.too_large;
    write_meta(recorder, profile, cpu_ns);
    ct_record_file_add(&keeper->file, CT_RECORD_END, &keeper->losses, sizeof keeper->losses);
    ct_record_file_flush(&keeper->file);
    int error = ct_record_file_close(&keeper->file);
    if (error)
        return ct_error("cannot write all of %s: %s. What was written can be read.",
                        recorder->output, strerror(-error));
    ct_error("recorded %s of %s calls in %s, %s", CT_NUMBER(keeper->kept), CT_NUMBER(calls),
             recorder->output, CT_BYTES(keeper->file.size));
    ct_error("the file holds payloads: %s of the program's own data", CT_BYTES(keeper->kept_bytes));
    ct_print_losses(stderr, &keeper->losses, true);
    return true;
}

static bool prepare(struct recorder *recorder)
{
    static struct ct_config config;
    ct_config_init(&config);
    config.values[CT_ENABLED] = true;
    config.values[CT_MODE] = CT_MODE_CALLS;
    config.values[CT_PERIOD] = 1;
    if (!ct_launch_prepare(&recorder->launch, &config) ||
        !ct_launch_add_call_buffer(&recorder->launch, recorder->buffer_size))
        return false;
    CT_STORE(recorder->launch.call_buffer.header->writers_wait, recorder->is_lossless);
    write_meta(recorder, ct_load_mapping(&recorder->launch.profile), 0);
    return true;
}

static int record_main(int argc, char **argv)
{
    static struct recorder recorder = { .output = "comptrace.rec", .buffer_size = USUAL_SIZE };
    read_request(&recorder, argc, argv);
    struct ct_record_file *file = &recorder.keeper.file;
    int error = ct_record_file_create(file, recorder.output);
    if (error)
        ct_fail("cannot write %s: %s", recorder.output, strerror(-error));
    if (recorder.keeper.samples && !file->is_regular)
        ct_fail("--sample writes the file again as it goes, so %s must be a regular file",
                recorder.output);
    ct_block_signals();

    struct ct_child child = { 0 };
    bool is_ready = prepare(&recorder), has_run = false, is_saved = false;
    if (is_ready) {
        pthread_t drainer = start_thread(drain, &recorder), beater = start_thread(beat, &recorder);
        has_run = ct_run_in_foreground(argv + optind, &child);
        CT_STORE(recorder.launch.call_buffer.header->closed, true);
        atomic_store(&recorder.command_ended, true);
        pthread_join(drainer, NULL);
        pthread_join(beater, NULL);
    }
    if (has_run)
        is_saved = finish(&recorder, child.cpu_ns);
    else
        ct_record_file_close(file);
    ct_launch_clean_up(&recorder.launch, false);
    ct_keeper_free(&recorder.keeper);
    ct_symbolizer_free(&recorder.symbolizer);
    int status = is_ready ? ct_exit_like(&child) : 0;
    return status || is_saved ? status : CT_EXIT_BAD_INPUT;
}

const struct ct_subcommand ct_record_subcommand = {
    .name = "record",
    .purpose = "keep a command's calls, with their payloads",
    .main = record_main,
};
