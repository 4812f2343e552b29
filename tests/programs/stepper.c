/*
 * stepper HOW COMMAND...: single-steps a program between its raises of SIGUSR1, which it never
 * gets.
 *
 * count      prints the instructions from the first to the second, and how many are locked.
 * interrupt  lets the kernel break in after 1 instruction, the next time after 2, and so on. Prints
 *            how often that was inside a restartable sequence, and how long the last stretch was.
 *
 * The kernel would abort a sequence at every step, so it is kept from seeing them.
 */
#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GET_RSEQ_CONFIGURATION = 0x420f, LOCK_PREFIX = 0xf0 };

static pid_t child;
static uintptr_t sequence_word, sequence; /* the child's `rseq_cs`, and what it last put there */

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "stepper: %s\n", what);
        exit(1);
    }
}

static uintptr_t word_at(uintptr_t address)
{
    return (uintptr_t)ptrace(PTRACE_PEEKDATA, child, address, 0);
}

static uintptr_t next_instruction(void)
{
    struct user_regs_struct registers = { 0 };
    ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &(struct iovec){ &registers, sizeof registers });
#if defined(__x86_64__)
    return registers.rip;
#else
    return registers.pc;
#endif
}

/* Returns the signal that stopped it, or 0 if it has ended well. */
static int resume(enum __ptrace_request how)
{
    int status = 0;
    require(ptrace(how, child, 0, 0) == 0 && waitpid(child, &status, 0) == child, "it is gone");
    int signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    require(!status || signal == SIGTRAP || signal == SIGUSR1, "the program failed");
    return signal;
}

static bool run_to_mark(void)
{
    int signal;
    while ((signal = resume(PTRACE_CONT)) == SIGTRAP)
        continue;
    uint64_t configuration[3] = { 0 };
    syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, child, sizeof configuration, configuration);
    sequence_word = configuration[0] ? configuration[0] + offsetof(struct rseq, rseq_cs) : 0;
    return signal;
}

/* False at the next mark. */
static bool step(void)
{
    int signal = resume(PTRACE_SINGLESTEP);
    uintptr_t entered = sequence_word ? word_at(sequence_word) : 0;
    if (entered) {
        sequence = entered;
        ptrace(PTRACE_POKEDATA, child, sequence_word, 0);
    }
    return signal == SIGTRAP;
}

static void count(void)
{
    unsigned long instructions = 0, locked = 0;
    require(run_to_mark(), "no mark");
    /* A string instruction stops after each of its rounds. */
    for (uintptr_t last = 0; step();) {
        uintptr_t next = next_instruction();
        instructions += next != last;
        locked += (uint8_t)word_at(next) == LOCK_PREFIX;
        last = next;
    }
    printf("%lu %lu\n", instructions, locked);
    while (run_to_mark())
        continue;
}

static bool is_in_sequence(void)
{
    return sequence && next_instruction() - word_at(sequence + offsetof(struct rseq_cs, start_ip)) <
                           word_at(sequence + offsetof(struct rseq_cs, post_commit_offset));
}

static void interrupt(void)
{
    unsigned long aborts = 0, length = 0;
    for (unsigned long steps = 1; run_to_mark(); steps++) {
        unsigned long done = 0;
        while (!length && done < steps && step())
            done++;
        length = length || done == steps ? length : done;
        if (!length && is_in_sequence()) {
            ptrace(PTRACE_POKEDATA, child, sequence_word, sequence);
            step();
            require(!is_in_sequence(), "the sequence was not aborted");
            aborts++;
        }
    }
    printf("%lu %lu\n", aborts, length);
}

int main(int argc, char **argv)
{
    require(argc > 2, "too few arguments");
    child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    require(waitpid(child, NULL, 0) == child &&
                ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL) == 0,
            "it cannot be traced");
    if (strcmp(argv[1], "count") == 0)
        count();
    else
        interrupt();
    return 0;
}
