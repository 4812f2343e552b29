#include "cli/engines/attacher/attacher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/engines/attacher/members.h"
#include "cli/engines/diagnosis/diagnosis.h"
#include "cli/formats/outcome.h"
#include "cli/input/live_files.h"
#include "cli/launch/attach/checks.h"
#include "cli/launch/attach/own_profile.h"
#include "cli/launch/attach/proc.h"
#include "cli/launch/attach/switching.h"
#include "cli/launch/environment.h"
#include "cli/model/merge.h"
#include "cli/model/notes.h"
#include "cli/support/flags.h"
#include "cli/support/messages.h"
#include "cli/support/stop_signals.h"
#include "cli/support/strings.h"
#include "profile/live.h"
#include "profile/profile.h"

enum { LOOK_INTERVAL_MS = 50, LOOKS_PER_READING = 20 };

struct session {
    const struct ct_attach_job *job;
    struct ct_attach_settings settings;
    struct ct_members members;
    struct ct_launch live; /* if the user has named a file */
    comptrace_snapshot *first_live_reading;
    uint64_t start_unix_ns, duration_ns, cpu_ns;
    char *root; /* of the first process, if its files are not ours */
};

static struct ct_member *member_at(const struct session *session, size_t index)
{
    return session->members.all.items[index];
}

static bool needs_library(const struct ct_member *member)
{
    return !member->attachment.host.failure[0] && !member->attachment.own_profile.size;
}

/* ---- Starting ---- */

/* A master that is root can open its workers' file, but not the reverse. */
static void give_to_workers(const struct session *session, const char *path)
{
    struct ct_task_status status;
    for (size_t i = 0; i < session->members.all.count; i++)
        if (needs_library(member_at(session, i)) &&
            ct_read_task_status(member_at(session, i)->attachment.host.task, &status) &&
            status.user && lchown(path, status.user, status.group) == 0)
            return;
}

static bool prepare_live_file(struct session *session)
{
    const char *path = session->job->config.live;
    bool is_new = access(path, F_OK) != 0, is_fit = true;
    if (!ct_launch_prepare_live_file(&session->live, &session->job->config))
        return false;
    if (is_new)
        give_to_workers(session, path);
    for (size_t i = 0; i < session->members.all.count && is_fit; i++) {
        struct ct_member *member = member_at(session, i);
        is_fit = !needs_library(member) || ct_check_live_file(&member->attachment) ||
                 ct_leave_out(&session->members, member);
    }
    if (!is_fit && is_new)
        unlink(path);
    if (is_fit && !is_new)
        session->first_live_reading = ct_load_mapping(&session->live.profile);
    return is_fit;
}

static const struct ct_mapping *live_file_of(const struct ct_member *member)
{
    const struct ct_attachment *attachment = &member->attachment;
    const struct ct_mapping *mapping =
        ct_host_mapping_at(&attachment->host, attachment->own_profile.start);
    return mapping && mapping->is_shared ? mapping : NULL;
}

static bool is_read_already(const struct session *session, const struct ct_mapping *file)
{
    for (size_t i = 0; file && i < session->members.all.count; i++) {
        const struct ct_member *other = member_at(session, i);
        const struct ct_mapping *theirs = other->first_reading ? live_file_of(other) : NULL;
        if (theirs && theirs->inode == file->inode && theirs->device == file->device)
            return true;
    }
    return false;
}

static bool start_reading(struct session *session, struct ct_member *member)
{
    struct ct_attachment *attachment = &member->attachment;
    const struct ct_mapping *file = live_file_of(member);
    if (is_read_already(session, file))
        return true;
    member->first_reading = ct_read_own_profile(&attachment->host, attachment->own_profile);
    if (!member->first_reading)
        return ct_host_fail(&attachment->host, "it has ended");
    if (member->is_named)
        ct_note_on_member(&session->members, "", member,
                          "was started with comptrace, so its own profile was read, with its own "
                          "options%s",
                          file ? ". That holds the calls of all who share its live file" : "");
    return true;
}

static bool start_all(struct session *session)
{
    for (size_t i = 0; i < session->members.all.count && !ct_stop_requested(); i++) {
        struct ct_member *member = member_at(session, i);
        if (member->attachment.host.failure[0])
            continue;
        member->is_on = needs_library(member) ? ct_switch_on(&member->attachment)
                                              : start_reading(session, member);
        if (!member->is_on && !ct_leave_out(&session->members, member))
            return false;
        if (!session->start_unix_ns)
            session->start_unix_ns = ct_round_start_time(ct_unix_ns());
        ct_read_member_cpu(member);
        member->first_cpu = member->last_cpu;
    }
    return session->start_unix_ns || ct_error("stopped before anything was profiled");
}

/* The descriptor is kept, since the process may end before its files are read. */
static char *root_of(const struct ct_host *host)
{
    struct stat ours, theirs;
    char program[PATH_MAX] = "";
    if (readlink(ct_proc_path(host->task, "exe").text, program, sizeof program - 1) < 0)
        return NULL;
    bool is_apart = stat("/proc/self/ns/mnt", &ours) == 0 &&
                    stat(ct_proc_path(host->task, "ns/mnt").text, &theirs) == 0 &&
                    ours.st_ino != theirs.st_ino;
    /* One that has called chroot since it started has its files outside. */
    char root[PATH_MAX] = "";
    ssize_t length = readlink(ct_proc_path(host->task, "root").text, root, sizeof root - 1);
    is_apart = length > 1 ? strncmp(program, root, (size_t)length) == 0 : is_apart;
    int fd = is_apart ? open(ct_proc_path(host->task, "root").text, O_PATH | O_CLOEXEC) : -1;
    return fd < 0 ? NULL : ct_asprintf("/proc/self/fd/%d", fd);
}

/* ---- While it runs ---- */

/* A process takes its own profile with it when it ends, so that is read now and then. */
static void read_again(struct ct_member *member)
{
    comptrace_snapshot *now =
        member->first_reading && !member->has_ended
            ? ct_read_own_profile(&member->attachment.host, member->attachment.own_profile)
            : NULL;
    if (now) {
        ct_snapshot_free(member->last_reading);
        member->last_reading = now;
    }
}

static bool look_at_all(const struct session *session, bool reads_profiles)
{
    bool any_lives = false;
    for (size_t i = 0; i < session->members.all.count; i++) {
        struct ct_member *member = member_at(session, i);
        if (!member->is_on)
            continue;
        if (reads_profiles)
            read_again(member);
        ct_read_member_cpu(member);
        any_lives |= !member->has_ended;
    }
    return any_lives;
}

static void watch(struct session *session)
{
    uint64_t duration_ns = session->job->duration_ns;
    uint64_t end_ns = duration_ns ? ct_now_ns() + duration_ns : UINT64_MAX;
    for (unsigned looks = 1;
         ct_wait_until(CT_MIN(end_ns, ct_now_ns() + LOOK_INTERVAL_MS * CT_NS_PER_MS), -1) &&
         ct_now_ns() < end_ns && look_at_all(session, looks % LOOKS_PER_READING == 0);)
        looks++;
    for (size_t i = 0; i < session->members.all.count; i++)
        ct_switch_off(&member_at(session, i)->attachment);
    session->duration_ns = ct_round_start_time(ct_unix_ns()) - session->start_unix_ns;
    look_at_all(session, true);
    session->cpu_ns = ct_members_cpu_ns(&session->members, session->start_unix_ns);
}

/* ---- The profile ---- */

static comptrace_snapshot *change_since(comptrace_snapshot *before, comptrace_snapshot *now)
{
    return ct_change_between(&(struct ct_reading){ .current = before },
                             &(struct ct_reading){ .current = now ? now : before });
}

static comptrace_snapshot *take_part(struct session *session, struct ct_member *member)
{
    struct ct_attachment *attachment = &member->attachment;
    if (member->first_reading && member->has_ended)
        ct_note_on_member(&session->members, "", member,
                          "ended meanwhile, so up to a second of its last calls is missing");
    if (member->first_reading)
        return change_since(member->first_reading, member->last_reading);
    comptrace_snapshot *part =
        attachment->profile.header ? ct_load_mapping(&attachment->profile) : NULL;
    ct_discard_profile(attachment);
    return part;
}

/* Returns the codecs that can be seen, as a set of ct_codec_bit. */
static uint64_t note_unseen_copies(comptrace_snapshot *profile, const struct ct_host *host)
{
    uint64_t watched = 0;
    struct ct_target target = { 0 };
    struct ct_list copies = ct_inspect_process(&target, host->task) ? (struct ct_list){ 0 }
                                                                    : ct_find_codec_copies(&target);
    for (size_t i = 0; i < copies.count; i++) {
        const struct ct_codec_copy *copy = copies.items[i];
        watched |= copy->seen_by ? ct_codec_bit(copy->codec->number) : 0;
        if (!copy->seen_by)
            ct_add_note(profile,
                        CT_UNSEEN_NOTE "any use of the %s in %s. `comptrace scan` may show its CPU "
                                       "time, and `comptrace doctor` says more.",
                        copy->codec->name, ct_base_name(copy->binary->path));
    }
    ct_arena_free(&target.arena);
    return watched;
}

static void explain_empty_profile(comptrace_snapshot *profile, uint64_t watched)
{
    const char *names[CT_CODEC_ROWS + 1] = { 0 };
    for (size_t row = 0, count = 0; row < CT_CODEC_ROWS; row++)
        if (watched >> row & 1)
            names[count++] = ct_codec_names[row];
    if (watched)
        ct_add_note(profile,
                    "It has loaded %s, but made no call meanwhile. If it should have, attach while "
                    "it is under load.",
                    ct_join_words(names, " and ").text);
    else
        ct_add_note(profile, "It made no call to a codec that comptrace wraps.");
}

static comptrace_snapshot *add_up(struct session *session)
{
    comptrace_snapshot *sum = NULL;
    if (session->live.profile.header) {
        comptrace_snapshot *now = ct_load_mapping(&session->live.profile);
        sum = ct_merge(NULL, change_since(session->first_live_reading, now), NULL);
        ct_snapshot_free(now);
    }
    for (size_t i = 0; i < session->members.all.count; i++) {
        comptrace_snapshot *part = take_part(session, member_at(session, i));
        sum = part ? ct_merge(sum, part, NULL) : sum;
    }
    if (!sum)
        ct_fail("no profile could be read");
    sum->command = ct_snapshot_string(sum, member_at(session, 0)->attachment.host.name);
    sum->start_unix_ns = session->start_unix_ns;
    sum->duration_ns = session->duration_ns;
    sum->cpu_ns = session->cpu_ns;
    ct_apply_tags(&session->job->tags, sum);
    for (size_t i = 0; i < session->members.notes.count; i++)
        ct_snapshot_add_note(sum, session->members.notes.items[i]);
    uint64_t watched = 0;
    for (size_t i = 0; i < session->members.all.count; i++) {
        const struct ct_member *member = member_at(session, i);
        if (member->is_on && !member->has_ended &&
            (member->is_named || session->job->children == CT_ALL_CHILDREN))
            watched |= note_unseen_copies(sum, &member->attachment.host);
    }
    if (!sum->totals.count && !sum->notes.count)
        explain_empty_profile(sum, watched);
    return ct_merge_finish(sum, NULL);
}

static bool save(struct session *session)
{
    struct ct_symbolizer symbolizer = { .paths = session->job->paths };
    if (!symbolizer.paths.sysroot)
        symbolizer.paths.sysroot = session->root;
    comptrace_snapshot *profile = ct_symbolized(add_up(session), &symbolizer);
    bool is_saved = ct_save_and_summarise(
        profile, &symbolizer, session->job->config.output, session->job->pids[0],
        (struct ct_origin){ .attached = session->job->pids[0], .config = &session->job->config });
    ct_snapshot_free(profile);
    ct_symbolizer_free(&symbolizer);
    return is_saved;
}

/* Each process takes one. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

bool ct_profile_processes(const struct ct_attach_job *job)
{
    const struct ct_config *config = &job->config;
    struct session session = {
        .job = job, .settings = { .config = config, .trusts_seccomp = job->trusts_seccomp }
    };
    if (strcmp(config->output, config->live) == 0)
        return ct_error("%s cannot be both the output and the live file", config->output);
    ct_catch_stop_signals();
    allow_all_descriptors();
    bool is_saved = ct_can_save(config->output) &&
                    ct_library_file_open(&session.settings.library) &&
                    ct_choose_members(&session.members, job, &session.settings) &&
                    (!config->live[0] || prepare_live_file(&session)) && start_all(&session);
    if (is_saved) {
        session.root = root_of(&member_at(&session, 0)->attachment.host);
        if (isatty(STDERR_FILENO))
            ct_notice("attached; Ctrl-C ends it");
        watch(&session);
        is_saved = save(&session);
    }
    free(session.root);
    ct_snapshot_free(session.first_live_reading);
    ct_launch_clean_up(&session.live, true);
    ct_members_free(&session.members);
    ct_library_file_close(&session.settings.library);
    return is_saved;
}
