#include "cli/engines/server/followed_process.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cli/launch/attach/proc.h"
#include "profile/ring.h"

/* A start time is worked out from two clocks, so it differs a little each time. */
#define START_TIME_ERROR_NS CT_NS_PER_SECOND

/* False if the pid has been given to another process since. */
static bool has_run_since(pid_t pid, uint64_t unix_ns)
{
    struct ct_process_times times;
    struct ct_task_status status;
    return ct_read_process_times(pid, &times) &&
           times.started_unix_ns <= unix_ns + START_TIME_ERROR_NS &&
           ct_read_task_status(pid, &status) && !ct_has_ended(&status);
}

/* The device is not compared, since overlayfs and btrfs give stat another than maps has. */
static bool maps_to_write(pid_t pid, ino_t inode)
{
    FILE *maps = fopen(ct_proc_path(pid, "maps").text, "re");
    char *line = NULL;
    bool found = false;
    for (size_t size = 0; maps && !found && getline(&line, &size, maps) > 0;) {
        int inode_at = 0;
        found = sscanf(line, "%*s rw-s %*s %*s %n", &inode_at) != EOF && inode_at &&
                strtoull(line + inode_at, NULL, 10) == inode;
    }
    free(line);
    if (maps)
        fclose(maps);
    return found;
}

static bool was_refused(const struct ct_followed_process *followed, pid_t pid)
{
    for (size_t i = 0; i < CT_COUNT(followed->refused); i++)
        if (followed->refused[i] == pid)
            return true;
    return false;
}

/* Workers come and go while their master stays, so it goes up as far as the file is mapped. */
static void follow_eldest(struct ct_followed_process *followed, pid_t pid, ino_t inode)
{
    for (struct ct_process_times times;
         maps_to_write(pid, inode) && ct_read_process_times(pid, &times); pid = times.parent) {
        followed->pid = pid;
        followed->started_unix_ns = times.started_unix_ns;
    }
}

void ct_follow_process(struct ct_followed_process *followed, const struct ct_profile *file,
                       ino_t inode)
{
    if (followed->pid && has_run_since(followed->pid, followed->started_unix_ns))
        return;
    followed->pid = 0;
    followed->started_unix_ns = 0;
    uint64_t head = CT_LOAD(file->header->ring_head), missed = 0;
    uint64_t cursor = head - CT_MIN(head, CT_SAMPLES_TO_TRY);
    struct comptrace_record sample;
    for (int i = 0; i < CT_SAMPLES_TO_TRY && ct_ring_next(file, &cursor, &sample, &missed); i++) {
        pid_t pid = (pid_t)sample.pid;
        if (was_refused(followed, pid))
            continue;
        if (has_run_since(pid, sample.unix_ns))
            follow_eldest(followed, pid, inode);
        if (followed->pid)
            return;
        followed->refused[followed->refused_count++ % CT_COUNT(followed->refused)] = pid;
    }
}
