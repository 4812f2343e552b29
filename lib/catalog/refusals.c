#include "catalog/refusals.h"

#define USE_EXPORTED_NAMES " If it is a shared library, `run --patch 0` or libcomptrace.so sees it."
#define BUILD_APART " Build the codec in files of its own, without link-time optimisation."

static const char *const reasons[CT_REFUSAL_COUNT] = {
    [CT_NOT_REFUSED] = "a later release of comptrace can say why.",
    [CT_REFUSED_TOO_FEW_FUNCTIONS] = "only one of its functions is there, and a name alone is no "
                                     "proof. Link it with libcomptrace.a.",
    [CT_REFUSED_SAME_NAMES] =
        "another function in the file has the same name, as when it holds two copies.",
    [CT_REFUSED_CLONES] =
        "the compiler made clones of its functions, with other parameters." BUILD_APART,
    [CT_REFUSED_CHANGED_PARAMETERS] =
        "its functions are local, so clang may have changed their parameters." BUILD_APART
        " To hide its names, use -fvisibility=hidden.",
    [CT_REFUSED_INSTRUCTION] =
        "a function starts with an instruction that cannot be moved." USE_EXPORTED_NAMES,
    [CT_REFUSED_SHORT_FUNCTION] = "a function is too short to hold a jump." USE_EXPORTED_NAMES,
    [CT_REFUSED_JUMP_INTO_ENTRY] = "a function jumps into its own first bytes." USE_EXPORTED_NAMES,
    [CT_REFUSED_CHANGED_CODE] = "a debugger or another tool has changed one of its functions.",
    [CT_REFUSED_RUNNING] = "another thread may have been running it." USE_EXPORTED_NAMES,
    [CT_REFUSED_SECCOMP] =
        "it was loaded after the program had installed a seccomp filter." USE_EXPORTED_NAMES,
    [CT_REFUSED_NO_ROOM] = "no memory was free within a jump's reach." USE_EXPORTED_NAMES,
    [CT_REFUSED_UNWRITABLE] = "the process may not change its code." USE_EXPORTED_NAMES,
    [CT_REFUSED_SHADOW_STACK] = "a function starts with a call, which cannot be moved while there "
                                "is a shadow stack." USE_EXPORTED_NAMES,
    [CT_PLUGINS_UNSEEN] =
        " has a __gmon_start__ of its own, as with -pg, so calls from its libraries' constructors "
        "and its plugins' codecs are missing. `run --patch 0` sees those in shared libraries.",
    [CT_PLUGINS_AFTER_FILTER] =
        " loaded plugins after it had installed a seccomp filter. They were "
        "not searched for built-in codecs.",
    [CT_MET_LATE] = " has a codec, but not the usual _init that tells of its loading, so calls may "
                    "be missing." USE_EXPORTED_NAMES,
    [CT_FILE_UNREADABLE] = " could not be read, or had been replaced, so a codec that it does not "
                           "export may be missing.",
};

static void add_parts(struct ct_text *text, const char *const *parts)
{
    for (; *parts; parts++)
        ct_text_add(text, *parts);
}

#define ADD(text, ...) add_parts(text, (const char *const[]){ __VA_ARGS__, NULL })

void ct_describe_refusal(struct ct_text *text, unsigned refusal, const char *codec,
                         const char *file)
{
    if (refusal > CT_MAY_BE_INLINED && refusal < CT_REFUSAL_COUNT)
        ADD(text, file, reasons[refusal]);
    else if (refusal == CT_MAY_BE_INLINED)
        ADD(text, codec, " in ", file,
            " was compiled together with its callers, so calls that were inlined are missing.");
    else
        ADD(text, codec, " in ", file, CT_NOT_PATCHED,
            reasons[refusal < CT_REFUSAL_COUNT ? refusal : CT_NOT_REFUSED]);
}
