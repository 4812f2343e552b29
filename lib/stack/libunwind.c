/*
 * libunwind treats this process as it would a remote one: every register, word of memory and
 * unwind table comes from the accessors below. See doc/hosts.md for why it is not simply linked.
 */
#include "stack/libunwind.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loader/dynamic.h"
#include "loader/fork_gate.h"
#include "loader/glibc.h"
#include "stack/alternate_stack.h"
#include "stack/readable_memory.h"
#include "stack/register_rules.h"
#include "stack/unwind_index.h"

/* Ends a DWARF expression that loops. Real tables need about one read for each of their bytes. */
enum { READS_PER_STEP = 200000 };

/*
 * To learn a rule, libunwind steps over made-up registers, in a range where no real address lies.
 * Each word read from there is made up too, with the next number. The odd bits expose a rule that
 * aligns or multiplies.
 */
#define MADE_UP_DISTANCE (UINT64_C(1) << 48)
#define MADE_UP(number) (UINT64_C(0x4000012300001235) + MADE_UP_DISTANCE * (uint64_t)(number))
enum { MOST_MADE_UP_READS = 128, WORD = sizeof(uint64_t) };

static struct {
    unw_addr_space_t space;
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    int (*search_table)(unw_addr_space_t, unw_word_t, void *, unw_proc_info_t *, int, void *);
    unsigned table_gap;
} library;
static atomic_bool usable, unfit;

/*
 * The library that is loaded may be of another release than the header, under the same soname.
 * These two have room for what any release reads or writes.
 */
union accessors {
    unsigned char zeros[32 * sizeof(void *)];
    unw_accessors_t known;
};
union cursor {
    unw_word_t room[1024];
    unw_cursor_t known;
};

/* unw_dyn_info_t. Later releases have a word before the table's place, and older ones have none. */
struct unwind_table {
    void *next, *previous;
    unw_word_t start, end, global_pointer;
    int32_t format, padding;
    unw_word_t rest[8];
};
enum { TABLE_BASE = 1, TABLE_LENGTH, TABLE_DATA, WIDEST_TABLE_GAP = 1 };

struct session {
    struct ct_registers registers;
    struct ct_readable_memory memory;
    bool made_up, failed;
    unsigned reads_left, made_up_reads;
    uint64_t read_from[MOST_MADE_UP_READS];
};

static int fail(struct session *session)
{
    session->failed = true;
    /* Any error but "no information", after which libunwind would start to guess. */
    return -UNW_ESTOPUNWIND;
}

static uint64_t made_up_word(struct session *session, uint64_t address)
{
    unsigned read = 0;
    while (read < session->made_up_reads && session->read_from[read] != address)
        read++;
    if (read == MOST_MADE_UP_READS)
        session->failed = true;
    else if (read == session->made_up_reads)
        session->read_from[session->made_up_reads++] = address;
    return MADE_UP(CT_REGISTER_COUNT + read);
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    (void)space;
    struct session *session = context;
    if (write || !session->reads_left)
        return fail(session);
    session->reads_left--;
    if (session->made_up && address >> 62) {
        /* In an expression libunwind reads byte by byte, from aligned words. Ours lie across. */
        const unsigned skew = MADE_UP(0) % WORD;
        *value = address % WORD
                     ? made_up_word(session, address)
                     : made_up_word(session, address + skew) << CHAR_BIT * skew |
                           made_up_word(session, address + skew - WORD) >> CHAR_BIT * (WORD - skew);
        return session->failed ? fail(session) : 0;
    }
    return ct_read_word(&session->memory, address, value) ? 0 : fail(session);
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *context)
{
    (void)space;
    struct session *session = context;
    if (write || number < 0 || number >= CT_REGISTER_COUNT)
        return fail(session);
    *value = session->registers.value[number];
    return 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    struct session *session = context;
    struct ct_object object;
    uintptr_t header, count;
    if (!ct_object_at(ct_plain_address(address), &object) ||
        !ct_read_word(&session->memory, object.unwind_index, &header) ||
        memcmp(&header, CT_USUAL_INDEX_HEADER, strlen(CT_USUAL_INDEX_HEADER)) != 0 ||
        !ct_read_word(&session->memory, object.unwind_index + CT_INDEX_COUNT, &count))
        return fail(session);
    struct unwind_table table = { .start = object.range.start,
                                  .end = object.range.start + object.range.size,
                                  .format = UNW_INFO_FORMAT_REMOTE_TABLE };
    table.rest[library.table_gap + TABLE_BASE] = object.unwind_index;
    table.rest[library.table_gap + TABLE_LENGTH] = (uint32_t)count;
    table.rest[library.table_gap + TABLE_DATA] = object.unwind_index + CT_INDEX_ENTRIES;
    return library.search_table(space, address, &table, info, need_unwind_info, context) < 0
               ? fail(session)
               : 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libunwind's signature */
static int no_dynamic_tables(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)list, (void)context;
    return -UNW_ENOINFO;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libunwind's signature */
static int no_float_registers(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
                              int write, void *context)
{
    (void)space, (void)number, (void)value, (void)write;
    return fail(context);
}

static int refuse_call(void)
{
    return -1;
}

static bool redirect_import(const char *name, uintptr_t *slot, void *context)
{
    (void)name;
    uintptr_t page_size = (uintptr_t)getpagesize();
    bool *failed = context;
    if (mprotect((void *)((uintptr_t)slot & ~(page_size - 1)), page_size, PROT_READ | PROT_WRITE))
        *failed = true;
    else
        *slot = (uintptr_t)refuse_call;
    return false;
}

/*
 * libunwind opens a pipe when it is first used, for a kind of walk that we never ask for. Our
 * copy of it gets a pipe() that fails, so the host's descriptors are not touched even briefly.
 */
static bool forbid_pipes(void *handle)
{
    struct link_map *map;
    bool failed = dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0;
    if (!failed)
        ct_dynamic_imports(map, "pipe", redirect_import, &failed);
    return !failed;
}

static bool open_library(void)
{
    /* Naming dlmopen outright would make every static link warn. A static program finds none. */
    __typeof__(dlmopen) *open_apart = (__typeof__(dlmopen) *)dlsym(RTLD_DEFAULT, "dlmopen");
    void *handle =
        open_apart ? open_apart(LM_ID_NEWLM, "libunwind-" CT_ARCH ".so.8", RTLD_NOW) : NULL;
    if (!handle || !forbid_pipes(handle))
        return false;
#define FIND(pointer, name) ((pointer) = (__typeof__(pointer))dlsym(handle, "_U" CT_ARCH "_" name))
    __typeof__(unw_create_addr_space) *create_space;
    if (!FIND(create_space, "create_addr_space") || !FIND(library.init_remote, "init_remote") ||
        !FIND(library.step, "step") || !FIND(library.get_reg, "get_reg") ||
        !FIND(library.search_table, "dwarf_search_unwind_table"))
        return false;
    /* A new address space caches nothing, so it cannot go stale when a plugin is reloaded. */
    static union accessors accessors;
    accessors.known = (unw_accessors_t){ .find_proc_info = find_procedure,
                                         .put_unwind_info = release_procedure,
                                         .get_dyn_info_list_addr = no_dynamic_tables,
                                         .access_mem = access_memory,
                                         .access_reg = access_register,
                                         .access_fpreg = no_float_registers };
    library.space = create_space(&accessors.known, 0);
    return library.space;
}

CT_HOT bool ct_libunwind_is_usable(void)
{
    return atomic_load(&usable) && ct_fork_gate_works();
}

enum step { STEPPED, OUTERMOST, STUCK };

/* Moves the cursor to the caller, and reads the caller's address and stack pointer. */
static enum step step(unw_cursor_t *cursor, struct session *session, unw_word_t *pc, unw_word_t *sp)
{
    session->reads_left = READS_PER_STEP;
    int result = library.step(cursor);
    if (session->failed || result < 0)
        return STUCK;
    if (result == 0)
        return OUTERMOST;
    if (library.get_reg(cursor, UNW_REG_IP, pc) || library.get_reg(cursor, UNW_REG_SP, sp))
        return STUCK;
    return *pc ? STEPPED : OUTERMOST;
}

/* False if the value is not a made-up word plus an offset, or took too many reads. */
static bool expression_of(const struct session *session, uint64_t value,
                          struct ct_expression *expression)
{
    *expression = (struct ct_expression){ 0 };
    for (; expression->reads <= CT_MOST_READS; expression->reads++) {
        uint64_t number = (value - MADE_UP(0) + MADE_UP_DISTANCE / 2) / MADE_UP_DISTANCE;
        memmove(expression->offsets + 1, expression->offsets, CT_MOST_READS * sizeof(int64_t));
        expression->offsets[0] = (int64_t)(value - MADE_UP(number));
        expression->base = (unsigned)number;
        if (number < CT_REGISTER_COUNT)
            return true;
        if (number - CT_REGISTER_COUNT >= session->made_up_reads)
            return false;
        value = session->read_from[number - CT_REGISTER_COUNT];
    }
    return false;
}

/* Returns CT_RULE_UNASKED if it has filled in all the rules, and otherwise why it has not. */
static ct_rule learn_expressions(uintptr_t instruction,
                                 struct ct_expression rules[CT_REGISTER_COUNT])
{
    struct session session = { .made_up = true };
    for (int number = 0; number < CT_REGISTER_COUNT; number++)
        session.registers.value[number] = number == CT_PC ? instruction : MADE_UP(number);
    union cursor cursor = { 0 }; /* on aarch64, libunwind leaves fields unset that x0 to x3 go by */
    unw_word_t pc, sp;
    if (library.init_remote(&cursor.known, library.space, &session) != 0)
        return CT_RULE_MISSING;
    enum step outcome = step(&cursor.known, &session, &pc, &sp);
    /* An expression may get nowhere with made-up words. */
    if (outcome == STUCK && session.made_up_reads)
        return CT_RULE_COMPLEX;
    if (outcome != STEPPED)
        return outcome == OUTERMOST ? CT_RULE_OUTERMOST : CT_RULE_MISSING;
    for (int number = 0; number < CT_REGISTER_COUNT; number++) {
        unw_word_t value = number == CT_PC ? pc : sp;
        if (number != CT_PC && number != CT_SP && library.get_reg(&cursor.known, number, &value))
            value = MADE_UP(number); /* undefined in the caller */
        /* No rule has room for an odd offset, so this spoils just those that need the register. */
        if (!expression_of(&session, value, &rules[number]))
            rules[number] = (struct ct_expression){ .offsets = { 1 } };
    }
    return CT_RULE_UNASKED;
}

/* How far below the caller's stack pointer it is saved, 0 if it is in `usual`, or else no fit. */
static uint64_t distance_of(const struct ct_expression *rule, const struct ct_expression *sp,
                            unsigned usual)
{
    if (!rule->reads && rule->base == usual && !rule->offsets[0])
        return 0;
    return rule->reads == 1 && rule->base == sp->base && !rule->offsets[1] &&
                   rule->offsets[0] < sp->offsets[0]
               ? (uint64_t)(sp->offsets[0] - rule->offsets[0])
               : UINT64_MAX;
}

static ct_rule learn_rule(uintptr_t instruction)
{
    struct ct_expression rules[CT_REGISTER_COUNT];
    const struct ct_expression *sp = &rules[CT_SP];
    ct_rule failure = learn_expressions(instruction, rules);
    if (failure || sp->reads || (sp->base != CT_SP && sp->base != CT_FP))
        return failure ? failure : CT_RULE_COMPLEX;
    const uint64_t bytes[CT_RULE_FIELDS] = {
        [CT_RULE_FRAME] = (uint64_t)sp->offsets[0],
        [CT_RULE_RETURN] = distance_of(&rules[CT_PC], sp, CT_LINK ? CT_LINK : CT_REGISTER_COUNT),
        [CT_RULE_FP] = distance_of(&rules[CT_FP], sp, CT_FP),
    };
    return ct_rule_make(sp->base == CT_FP ? CT_RULE_FROM_FP : CT_RULE_FROM_SP, bytes);
}

static void learn_register_rules(uintptr_t instruction, uint64_t key)
{
    struct ct_expression rules[CT_REGISTER_COUNT];
    ct_register_rules_keep(key, learn_expressions(instruction, rules) ? NULL : rules);
}

static void walk(const struct ct_registers *start, struct ct_backtrace *backtrace)
{
    struct session session = { .registers = *start };
    union cursor cursor;
    unw_word_t pc = start->value[CT_PC], sp = start->value[CT_SP];
    if (library.init_remote(&cursor.known, library.space, &session) != 0)
        return;
    for (bool was_interrupted = false;;) {
        bool interrupted = ct_is_signal_return(&session.memory, pc);
        backtrace->crosses_signal |= interrupted;
        unw_word_t callee_sp = sp;
        enum step outcome = step(&cursor.known, &session, &pc, &sp);
        backtrace->complete = outcome == OUTERMOST;
        bool moved_up = interrupted || sp > callee_sp || (was_interrupted && sp == callee_sp);
        if (outcome != STEPPED || !moved_up ||
            !ct_backtrace_add(backtrace, ct_plain_address(pc) + interrupted, sp))
            return;
        was_interrupted = interrupted;
    }
}

/*
 * Whether both a walk and a rule lead from here to the caller. This first use also sets up
 * libunwind's memory pools, which a host may forbid later.
 */
static CT_NOINLINE bool finds_own_caller(void)
{
    struct ct_registers here = { 0 };
    ct_registers_capture(&here);
    uintptr_t caller = ct_plain_address(CT_CALLER()), saved = 0;
    void *frame = NULL;
    walk(&here, &(struct ct_backtrace){ .frames = &frame, .capacity = 1 });

    ct_rule rule = learn_rule(here.value[CT_PC]);
    uintptr_t base = here.value[ct_rule_kind(rule) == CT_RULE_FROM_FP ? CT_FP : CT_SP];
    uintptr_t distance = ct_rule_bytes(rule, CT_RULE_RETURN);
    uintptr_t place = base + ct_rule_bytes(rule, CT_RULE_FRAME) - distance;
    return (uintptr_t)frame == caller && distance && place &&
           ct_read_word(&(struct ct_readable_memory){ 0 }, place, &saved) &&
           ct_plain_address(saved) == caller;
}

/* libunwind does not tell its release, so each layout of the table is tried. */
static bool passes_test(void)
{
    for (unsigned tried = 0; tried <= WIDEST_TABLE_GAP; tried++) {
        library.table_gap = WIDEST_TABLE_GAP - tried;
        if (finds_own_caller())
            return true;
    }
    return false;
}

void ct_libunwind_load(void)
{
    static atomic_flag tried = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&tried))
        return;
    ct_fork_gate_open();
    /*
     * Before glibc 2.34, libunwind's namespace either has no libpthread, and its mutexes do
     * nothing, or a second one, which takes over the host's handlers for setuid and cancellation.
     */
    if (!ct_glibc_function(NULL, "pthread_create"))
        return;
    if (open_library())
        atomic_store(passes_test() ? &usable : &unfit, true);
    else
        dlerror(); /* the host must not find our error there */
}

bool ct_libunwind_is_unfit(void)
{
    return CT_LOAD(unfit);
}

/* With a backtrace, a request to walk; with a key, to learn register rules; otherwise a rule. */
struct request {
    const struct ct_registers *start;
    struct ct_backtrace *backtrace;
    uintptr_t instruction;
    const uint64_t *key;
    ct_rule rule;
    bool served;
};

static void serve(void *argument)
{
    struct request *request = argument;
    request->served = ct_fork_gate_enter();
    if (!request->served)
        return;
    if (request->backtrace)
        walk(request->start, request->backtrace);
    else if (request->key)
        learn_register_rules(request->instruction, *request->key);
    else
        request->rule = learn_rule(request->instruction);
    ct_fork_gate_leave();
}

ct_rule ct_libunwind_rule(uintptr_t instruction)
{
    struct request request = { .instruction = instruction, .rule = CT_RULE_UNASKED };
    ct_run_on_alternate_stack(serve, &request);
    return request.rule;
}

void ct_libunwind_register_rules(uintptr_t instruction, uint64_t key)
{
    ct_run_on_alternate_stack(serve, &(struct request){ .instruction = instruction, .key = &key });
}

bool ct_libunwind_walk(const struct ct_registers *start, struct ct_backtrace *backtrace)
{
    struct request request = { .start = start, .backtrace = backtrace };
    ct_run_on_alternate_stack(serve, &request);
    return request.served;
}
