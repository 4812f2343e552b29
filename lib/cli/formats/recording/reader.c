#include "cli/formats/recording/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/model/copy_sites.h"
#include "cli/support/memory.h"
#include "cli/support/messages.h"

/* A body is read in steps, so that a false size allocates little more than the file holds. */
enum { READ_STEP = 16 << 20 };
/* For a call's sizes and times. It leaves room to add them up. */
#define LARGEST_FIGURE (UINT64_C(1) << 50)

static bool refuse(struct ct_recording *recording, uint64_t offset, const char *problem)
{
    snprintf(recording->cause, sizeof recording->cause, "%s, at offset %ju", problem,
             (uintmax_t)offset);
    return false;
}

bool ct_is_recording(int fd)
{
    char magic[sizeof CT_RECORDING_MAGIC - 1];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic &&
           memcmp(magic, CT_RECORDING_MAGIC, sizeof magic) == 0;
}

bool ct_recording_open(struct ct_recording *recording, FILE *file)
{
    struct ct_recording_header header = { 0 };
    *recording = (struct ct_recording){ .file = file, .offset = sizeof header };
    size_t size = file ? fread(&header, 1, sizeof header, file) : 0;
    if (!file || ferror(file)) {
        snprintf(recording->cause, sizeof recording->cause, "%s", strerror(errno));
        return false;
    }
    recording->named = ct_check_alloc(ct_snapshot_new());
    if (size < sizeof header || memcmp(header.magic, CT_RECORDING_MAGIC, sizeof header.magic) != 0)
        return refuse(recording, 0,
                      size ? "not a comptrace recording: it lacks the signature"
                           : "not a comptrace recording: the file is empty");
    recording->is_version_1 = header.version == 1;
    if (header.version >= 1 && header.version <= CT_RECORDING_VERSION)
        return true;
    char problem[96];
    snprintf(problem, sizeof problem,
             "this comptrace reads recordings of formats 1 to %d, but this has format %ju",
             CT_RECORDING_VERSION, (uintmax_t)header.version);
    return refuse(recording, sizeof header.magic, problem);
}

void ct_recording_open_or_fail(struct ct_recording *recording, const char *path)
{
    if (!ct_recording_open(recording, strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe")))
        ct_fail("%s: %s", path, recording->cause);
}

void ct_recording_close(struct ct_recording *recording)
{
    if (recording->file)
        fclose(recording->file);
    free(recording->body.bytes);
    ct_snapshot_free(recording->meta);
    ct_snapshot_free(recording->named);
}

static bool read_fully(struct ct_recording *recording, void *bytes, size_t size)
{
    return fread(bytes, 1, size, recording->file) == size ||
           (ferror(recording->file) && refuse(recording, recording->offset, strerror(errno)));
}

bool ct_recording_next_record(struct ct_recording *recording)
{
    struct ct_record_header *header = &recording->header;
    struct ct_buffer *body = &recording->body;
    if (recording->cause[0] || !read_fully(recording, header, sizeof *header))
        return false;
    if (header->check != ct_record_header_for(header->type, NULL, header->size).check ||
        !header->type)
        return refuse(recording, recording->offset, "a record's header is damaged");
    if (header->size > CT_LARGEST_RECORD)
        return refuse(recording, recording->offset, "a record is larger than the limit of 1 GiB");
    ct_buffer_room(body, 1);
    for (body->size = 0; body->size < header->size;) {
        size_t step = CT_MIN(header->size - body->size, READ_STEP);
        if (!read_fully(recording, ct_buffer_room(body, step), step))
            return false;
        body->size += step;
    }
    if (header->checksum != ct_record_header_for(header->type, body->bytes, header->size).checksum)
        return refuse(recording, recording->offset, "a record is damaged: its checksum is wrong");
    recording->offset += sizeof *header + header->size;
    return true;
}

static bool refuse_last_record(struct ct_recording *recording, const char *problem)
{
    return refuse(recording, recording->offset - sizeof recording->header - recording->header.size,
                  problem);
}

static bool read_call(struct ct_recording *recording)
{
    struct ct_recorded_call *call = &recording->call;
    size_t size =
        recording->is_version_1 ? offsetof(struct ct_recorded_call, cpu_ns) : sizeof *call;
    if (recording->body.size < size)
        return refuse_last_record(recording, "a call is too short");
    *call = (struct ct_recorded_call){ 0 };
    memcpy(call, recording->body.bytes, size);
    if (recording->is_version_1) {
        call->cpu_ns = call->time_ns;
        call->flags |= call->flags & COMPTRACE_TIME_UNKNOWN ? 0U : COMPTRACE_CPU_UNKNOWN;
    }
    call->function[sizeof call->function - 1] = '\0';
    if ((call->uncompressed_bytes | call->compressed_bytes | call->time_ns | call->cpu_ns |
         call->setup_ns) >= LARGEST_FIGURE ||
        call->unix_ns > INT64_MAX || call->codec >= CT_CODEC_LIMIT ||
        call->direction >= CT_DIRECTIONS || call->flush > CT_FINISH ||
        call->head_size > CT_HEAD_SIZE || !(call->weight >= 1 && call->weight < 1e18F))
        return refuse_last_record(recording, "a call has a value that is not allowed");
    uint64_t payload = ct_payload_size(call);
    if (recording->body.size - size != payload)
        return refuse_last_record(recording, "a call's bytes do not match its sizes");
    recording->uncompressed = recording->body.bytes + size;
    recording->compressed = recording->uncompressed + (payload ? call->uncompressed_bytes : 0);
    return true;
}

static comptrace_snapshot *read_profile(struct ct_recording *recording, size_t start, size_t sites)
{
    char cause[CT_CAUSE_SIZE] = "a record has the wrong number of sites";
    comptrace_snapshot *profile =
        recording->body.size > start
            ? ct_read_json(recording->body.bytes + start, recording->body.size - start, cause)
            : NULL;
    if (profile && profile->sites.count == sites)
        return profile;
    ct_snapshot_free(profile);
    refuse_last_record(recording, profile ? "a record has the wrong number of sites" : cause);
    return NULL;
}

static void read_site(struct ct_recording *recording)
{
    comptrace_snapshot *profile = read_profile(recording, sizeof(uint64_t), 1);
    if (!profile)
        return;
    struct ct_entry *entry = ct_intern(&recording->named->arena, &recording->sites,
                                       recording->body.bytes, sizeof(uint64_t));
    struct ct_site *site = entry->value =
        ct_copy_site(recording->named, profile->sites.items[0], CT_ADD_SUMS);
    site->figures = ((const struct ct_site *)profile->sites.items[0])->figures;
    ct_site_derive(site);
    ct_snapshot_free(profile);
}

static void read_supplement(struct ct_recording *recording)
{
    uint64_t id;
    if (recording->body.size < sizeof id) {
        refuse_last_record(recording, "a supplement is too short");
    } else if (recording->supplements) {
        memcpy(&id, recording->body.bytes, sizeof id);
        ct_supplements_add(recording->supplements, id, recording->body.bytes + sizeof id,
                           recording->body.size - sizeof id);
    }
}

static void clear_figures(struct ct_recording *recording)
{
    for (size_t i = 0; i < recording->named->sites.count; i++) {
        struct ct_site *site = recording->named->sites.items[i];
        site->figures = (struct ct_site_sums){ 0 };
        ct_site_derive(site);
    }
}

bool ct_recording_next_call(struct ct_recording *recording)
{
    while (ct_recording_next_record(recording)) {
        recording->has_end = recording->header.type == CT_RECORD_END;
        if (recording->header.type == CT_RECORD_CALL)
            return read_call(recording);
        if (recording->header.type == CT_RECORD_SITE) {
            read_site(recording);
        } else if (recording->header.type == CT_RECORD_META) {
            ct_snapshot_free(recording->meta);
            recording->meta = read_profile(recording, 0, 0);
        } else if (recording->header.type == CT_RECORD_FINAL_SITES) {
            clear_figures(recording);
        } else if (recording->header.type == CT_RECORD_SUPPLEMENT) {
            read_supplement(recording);
        } else if (recording->has_end) {
            memcpy(&recording->losses, recording->body.bytes,
                   CT_MIN(recording->body.size, sizeof recording->losses));
        }
    }
    return false;
}

const struct ct_site *ct_recording_site(struct ct_recording *recording, uint64_t id)
{
    return ct_intern(&recording->named->arena, &recording->sites, &id, sizeof id)->value;
}

void ct_recording_fail_if_damaged(const struct ct_recording *recording, const char *path)
{
    if (recording->cause[0])
        ct_fail("%s: %s", path, recording->cause);
}
