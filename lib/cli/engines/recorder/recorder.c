#include "cli/engines/recorder/recorder.h"

#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/engines/recorder/call_assembler.h"
#include "cli/engines/recorder/call_selector.h"
#include "cli/formats/outcome.h"
#include "cli/formats/recording/losses.h"
#include "cli/formats/render.h"
#include "cli/input/load.h"
#include "cli/launch/buffer_socket.h"
#include "cli/launch/environment.h"
#include "cli/launch/foreground.h"
#include "cli/model/copy_sites.h"
#include "cli/model/merge.h"
#include "cli/support/child.h"
#include "cli/support/figures.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

enum { IDLE_MICROSECONDS = 2000, HEARTBEAT_MICROSECONDS = 20000, FINAL_RECORDS_SIZE = 32 << 10 };
#define SITES_INTERVAL_NS (CT_NS_PER_SECOND / 4)

struct recorder {
    const struct ct_record_options *options;
    struct ct_symbolizer *symbolizer;
    struct ct_launch launch;
    struct ct_call_selector selector;
    /* The ids that calls have named. An entry's value is set once its site is written. */
    struct ct_table sites;
    size_t sites_written;
    atomic_bool command_ended;
};

static int add_to_buffer(void *buffer, const char *bytes, size_t size)
{
    ct_buffer_add(buffer, bytes, size);
    return 0;
}

/* Leaves the record out if it would pass max_size. Returns its size in any case. */
static size_t write_profile(struct recorder *recorder, enum ct_record_type type, const uint64_t *id,
                            const comptrace_snapshot *profile)
{
    struct ct_call_selector *selector = &recorder->selector;
    struct ct_buffer body = { 0 };
    if (id)
        ct_buffer_add(&body, id, sizeof *id);
    if (ct_render(profile, (struct ct_render_options){ .format = CT_FORMAT_JSON }, add_to_buffer,
                  &body) != 0)
        ct_out_of_memory();
    if (selector->file.size + body.size + (id ? FINAL_RECORDS_SIZE / 2 : 0) < selector->max_size)
        ct_record_file_add(&selector->file, type, body.bytes, body.size);
    free(body.bytes);
    return body.size;
}

/* A site is written soon after its first call, in case we are killed, and again at the end. */
static comptrace_snapshot *write_sites(struct recorder *recorder, bool all)
{
    struct ct_list copies = { 0 };
    comptrace_snapshot *profile = ct_symbolized_with_ids(ct_load_mapping(&recorder->launch.profile),
                                                         recorder->symbolizer, &copies);
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_copied_site *copy = copies.items[i];
        struct ct_entry *entry = ct_intern(&recorder->selector.arena, &recorder->sites,
                                           &copy->original_id, sizeof copy->original_id);
        if (entry->value && !all)
            continue;
        comptrace_snapshot *single_site = ct_check_alloc(ct_snapshot_new());
        ct_copy_site(single_site, copy->site, CT_ADD_SUMS);
        size_t size = write_profile(recorder, CT_RECORD_SITE, &copy->original_id,
                                    ct_merge_finish(single_site, NULL));
        /* It is written again at the end, when its figures are longer. */
        recorder->selector.reserved += entry->value ? 0 : size + size / 2;
        entry->value = entry;
        ct_snapshot_free(single_site);
    }
    recorder->sites_written = recorder->sites.count;
    return profile;
}

static void write_meta(struct recorder *recorder, comptrace_snapshot *profile, uint64_t cpu_ns)
{
    profile->command = ct_snapshot_string(profile, ct_base_name(recorder->options->argv[0]));
    profile->cpu_ns = cpu_ns;
    profile->sites.count = 0;
    if (recorder->launch.note)
        ct_snapshot_add_note(profile, recorder->launch.note);
    ct_apply_tags(&recorder->options->tags, profile);
    write_profile(recorder, CT_RECORD_META, NULL, ct_merge_finish(profile, NULL));
    ct_snapshot_free(profile);
}

static void *drain_call_buffer(void *context)
{
    struct recorder *recorder = context;
    struct ct_call_buffer *call_buffer = &recorder->launch.call_buffer;
    struct ct_recorded_call *call =
        ct_check_alloc(malloc(sizeof *call + call_buffer->capacity / 2));
    struct ct_call_assembler assembler = { 0 };
    for (uint64_t sites_due = 0;;) {
        bool is_last = atomic_load(&recorder->command_ended);
        struct ct_call_part part;
        bool took = ct_call_buffer_take(call_buffer, call, &part, (char *)(call + 1), is_last);
        struct ct_recorded_call *whole = took ? ct_assemble_call(&assembler, call, &part) : NULL;
        if (whole && whole->flags & CT_CALL_IS_SUPPLEMENT) {
            ct_call_selector_supplement(&recorder->selector, whole->dictionary, whole + 1,
                                        ct_payload_size(whole));
        } else if (whole) {
            ct_intern(&recorder->selector.arena, &recorder->sites, &whole->site_id,
                      sizeof whole->site_id);
            ct_call_selector_offer(&recorder->selector, whole);
        }
        if (recorder->sites.count > recorder->sites_written && ct_now_ns() >= sites_due) {
            ct_snapshot_free(write_sites(recorder, false));
            ct_record_file_flush(&recorder->selector.file);
            sites_due = ct_now_ns() + SITES_INTERVAL_NS;
        }
        if (!took && is_last)
            break;
        if (!took && recorder->selector.received)
            ct_record_file_flush(&recorder->selector.file);
        if (!took)
            usleep(IDLE_MICROSECONDS);
    }
    ct_call_assembler_free(&assembler);
    free(call);
    return NULL;
}

/*
 * With --lossless, hosts wait for room only while this goes on. It has its own thread, so that a
 * slow disk is not taken for our death.
 */
static void *send_heartbeats(void *context)
{
    struct recorder *recorder = context;
    while (!atomic_load(&recorder->command_ended)) {
        CT_ADD(recorder->launch.call_buffer.header->heartbeat, 1);
        usleep(HEARTBEAT_MICROSECONDS);
    }
    return NULL;
}

static void *hand_out_buffer(void *context)
{
    struct recorder *recorder = context;
    ct_buffer_socket_serve(recorder->launch.call_socket, recorder->launch.call_buffer_fd);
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
    struct ct_call_selector *selector = &recorder->selector;
    ct_record_file_add(&selector->file, CT_RECORD_FINAL_SITES, "", 0);
    comptrace_snapshot *profile = write_sites(recorder, true);
    uint64_t calls = 0;
    for (size_t i = 0; i < profile->totals.count; i++)
        calls += ((const struct comptrace_total *)profile->totals.items[i])->calls;
    if (!calls) {
        ct_explain_empty_profile(profile, recorder->options->argv[0]);
        ct_print_summary(profile, (char *[]){ NULL },
                         (struct ct_origin){ .command = recorder->options->argv });
    }
    /* The totals are exact, so they tell what never arrived. */
    uint64_t missing = calls - CT_MIN(calls, selector->received);
    selector->losses.too_large =
        CT_MIN(CT_LOAD(recorder->launch.call_buffer.header->too_large), missing);
    selector->losses.buffer_full = missing - selector->losses.too_large;
    write_meta(recorder, profile, cpu_ns);
    ct_record_file_add(&selector->file, CT_RECORD_END, &selector->losses, sizeof selector->losses);
    ct_record_file_flush(&selector->file);
    int error = ct_record_file_close(&selector->file);
    if (error)
        return ct_error("cannot write all of %s: %s. What was written can be read.",
                        recorder->options->path, strerror(-error));
    ct_notice("recorded %s of %s calls in %s, %s", CT_NUMBER(selector->kept), CT_NUMBER(calls),
              recorder->options->path, CT_BYTES(selector->file.size));
    ct_notice("the file holds payloads: %s of the program's own data",
              CT_BYTES(selector->kept_bytes));
    ct_print_losses(stderr, &selector->losses, false);
    return true;
}

static bool prepare(struct recorder *recorder)
{
    struct ct_config *config = recorder->options->config;
    config->values[CT_ENABLED] = true;
    config->values[CT_MODE] = CT_MODE_CALLS;
    config->values[CT_PERIOD] = 1;
    if (!ct_launch_inherit_option(config, CT_CLOCK) ||
        !ct_launch_inherit_option(config, CT_PATCH) ||
        !ct_launch_inherit_option(config, CT_LANGUAGES_READ) ||
        !ct_launch_inherit_option(config, CT_THREADS) ||
        !ct_launch_inherit_option(config, CT_PROCESSES) ||
        !ct_launch_prepare(&recorder->launch, config) ||
        !ct_launch_add_call_buffer(&recorder->launch, recorder->options->buffer_size))
        return false;
    if (recorder->launch.note)
        ct_notice("%s", recorder->launch.note);
    CT_STORE(recorder->launch.call_buffer.header->writers_wait, recorder->options->is_lossless);
    write_meta(recorder, ct_load_mapping(&recorder->launch.profile), 0);
    return true;
}

int ct_record(const struct ct_record_options *options, struct ct_symbolizer *symbolizer)
{
    struct recorder recorder = { .options = options,
                                 .symbolizer = symbolizer,
                                 .selector = { .max_size = options->max_size,
                                               .is_sampling = options->is_sampling,
                                               .reserved = FINAL_RECORDS_SIZE } };
    struct ct_record_file *file = &recorder.selector.file;
    int error = ct_record_file_create(file, options->path);
    if (error)
        ct_fail("cannot write %s: %s", options->path, strerror(-error));
    if (recorder.selector.is_sampling && !file->is_regular)
        ct_fail("--sample writes the file again as it goes, so %s must be a regular file",
                options->path);
    ct_block_signals();

    struct ct_child child = { 0 };
    bool is_ready = prepare(&recorder), has_run = false, is_saved = false;
    if (is_ready) {
        pthread_t drainer = start_thread(drain_call_buffer, &recorder),
                  heartbeat = start_thread(send_heartbeats, &recorder),
                  server = start_thread(hand_out_buffer, &recorder);
        has_run = ct_run_in_foreground(options->argv, &child, NULL);
        CT_STORE(recorder.launch.call_buffer.header->closed, true);
        atomic_store(&recorder.command_ended, true);
        pthread_join(drainer, NULL);
        pthread_join(heartbeat, NULL);
        ct_buffer_socket_stop(recorder.launch.call_socket);
        pthread_join(server, NULL);
    }
    if (has_run)
        is_saved = finish(&recorder, child.cpu_ns);
    else
        ct_record_file_close(file);
    ct_launch_clean_up(&recorder.launch, false);
    ct_call_selector_free(&recorder.selector);
    int status = is_ready ? ct_exit_like(&child) : 0;
    return status || is_saved ? status : CT_EXIT_BAD_INPUT;
}
