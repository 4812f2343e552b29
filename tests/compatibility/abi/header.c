/* What programs take from the header, but the library's debug information does not show. */
#include <comptrace.h>

/* The library defines these as aliases, which have no types. */
__typeof__(comptrace_hook_sample) *comptrace_abi_hook_sample;
__typeof__(comptrace_hook_capture_stack) *comptrace_abi_hook_capture_stack;
__typeof__(comptrace_capture_stack) *comptrace_abi_capture_stack;

enum comptrace_flag comptrace_abi_flag;
enum comptrace_abi_constant {
    LEVEL_UNKNOWN = COMPTRACE_LEVEL_UNKNOWN,
    LABEL_BYTES = COMPTRACE_LABEL_BYTES
} comptrace_abi_constant;
