/* A thread's labels: key, NUL, value, NUL and so on, sorted by key so that order is no matter. */
#include <errno.h>
#include <string.h>

#include "process/label_store.h"
#include "process/start.h"

static size_t pair_size(const char *key)
{
    size_t key_size = strlen(key) + 1;
    return key_size + strlen(key + key_size) + 1;
}

int comptrace_label_set(const char *key, const char *value)
{
    if (!key || !*key)
        return -EINVAL;
    ct_start();
    struct ct_labels *record = ct_label_record(value);
    if (!record)
        return value ? -ENOMEM : 0;
    char *labels = record->bytes;
    size_t size = record->size, start = 0;
    while (start < size && strcmp(labels + start, key) < 0)
        start += pair_size(labels + start);
    size_t removed =
        start < size && strcmp(labels + start, key) == 0 ? pair_size(labels + start) : 0;
    size_t key_size = strlen(key) + 1;
    size_t added = value ? key_size + strlen(value) + 1 : 0;
    if (size - removed + added > sizeof record->bytes)
        return -ENOSPC;

    /* A signal handler that compresses meanwhile sees no labels, rather than half of one. */
    record->size = 0;
    atomic_signal_fence(memory_order_seq_cst);
    memmove(labels + start + added, labels + start + removed, size - start - removed);
    if (value) {
        memmove(labels + start, key, key_size);
        memmove(labels + start + key_size, value, added - key_size);
    }
    atomic_signal_fence(memory_order_seq_cst);
    record->size = size - removed + added;
    return 0;
}

void comptrace_labels_clear(void)
{
    ct_start();
    struct ct_labels *record = ct_label_record(false);
    if (record)
        record->size = 0;
}
