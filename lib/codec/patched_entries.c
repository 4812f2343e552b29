#include "codec/patched_entries.h"

bool ct_patches_entries;
