"""What `run` and `record` start, and what that starts in turn, must not notice them."""

import os
import platform
import pty
import re
import shutil
import signal
import unittest
from pathlib import Path

from support import BUILD, CC, COMMAND, HOSTS, LIBRARY, NOBODY, ROOT, Case, needs_root, total

PLAIN = HOSTS / "plain"
PLAIN_CALLS = 207
FOREIGN = r"""#include <stdio.h>
#include <string.h>
int main(void) {
    char line[999];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        if (strstr(line, "[stack]")) printf("%.4s\n", strchr(line, ' ') + 1);
    fputs("its own\n", stderr);
    return 3;
}
"""
# Ways in which a script may start `{}`. The last two expand LD_PRELOAD again.
AS_IT_IS = "{}", 'env -i LD_PRELOAD="$LD_PRELOAD" {}'
EXPANDED = 'sh -c "LD_PRELOAD=$LD_PRELOAD {}"', "echo 'all:; @LD_PRELOAD=$(LD_PRELOAD) {}; echo $$?' | MAKEFLAGS= MAKELEVEL= make -sf -"


class ChildCase(Case):
    def copy_of_build(self, name, mode=0o755):
        """Returns the words that start the copy."""
        place = self.folder / name
        place.mkdir(mode)
        for file in COMMAND, *BUILD.glob("libcomptrace*.so*"):
            shutil.copy(file, place, follow_symlinks=False)
        (self.folder / "cache").mkdir(exist_ok=True)
        (self.folder / "cache").chmod(0o755)
        return "env", f"XDG_CACHE_HOME={self.folder}/cache", place / "comptrace"


class OtherLoaders(ChildCase):
    def assert_undisturbed(self, ways, command=(COMMAND, "run"), **arguments):
        script = "exec 2>&1\n" + "".join(way.format("./child") + "; echo $?\n" for way in ways)
        bare = self.call("sh", "-c", script).stdout
        self.assertEqual(bare.count("rw-p\nits own\n") + bare.count("its own\nrw-p\n"), len(ways))
        self.assertEqual(self.call(*command, "--", "sh", "-c", script, **arguments).stdout, bare)

    def build_child(self, *compiler):
        (self.folder / "child.c").write_text(FOREIGN)
        self.call(*compiler, "child.c", "-o", "child")

    @unittest.skipUnless(shutil.which("musl-gcc"), "needs musl-tools")
    def test_a_musl_child(self):
        self.build_child("musl-gcc")
        self.assert_undisturbed(AS_IT_IS + EXPANDED)
        for patch in "01":
            self.assert_undisturbed(AS_IT_IS + EXPANDED[:1], (COMMAND, "record", "--patch", patch))

    @unittest.skipUnless(Path("/usr/lib32/crt1.o").exists(), "needs libc6-dev-i386")
    def test_a_32_bit_child(self):
        # Without gcc's own 32-bit files, which that package only recommends.
        self.build_child("gcc", "-m32", "-idirafter", "/usr/include/x86_64-linux-gnu", "-no-pie", "-nostdlib",
                         "/usr/lib32/crt1.o", "-Wl,--no-as-needed", "-L/usr/lib32", "-lc")
        for patch in "01":
            self.assert_undisturbed(AS_IT_IS, (COMMAND, "run", "--patch", patch))
        self.assert_undisturbed(AS_IT_IS, (*self.copy_of_build("my tools"), "run"), umask=0o077)

    def test_a_glibc_child_is_counted_however_the_path_is_expanded(self):
        self.build_child(*CC)
        ways = [*EXPANDED]
        if platform.machine() == "x86_64":  # $PLATFORM is then x86_64, even where it would be haswell
            ways.append("GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 {}")
        self.assert_undisturbed(ways)
        profile = self.profile("sh", "-ec", "\n".join(way.format(PLAIN) for way in ways))
        self.assertEqual(total(profile, "calls"), PLAIN_CALLS * len(ways))


class Strays(ChildCase):
    def test_a_child_that_loses_our_variables(self):
        lose = "env -u COMPTRACE_LIVE "
        script = "exec 2>>child.err\n" + "".join(lose + way.format(PLAIN) + "\n" for way in (*AS_IT_IS, EXPANDED[0]))
        for subcommand in "run", "record":
            self.comptrace(subcommand, "--", "sh", "-ec", script)
        self.assertEqual((self.folder / "child.err").read_text(), "")

    def test_a_sanitized_child_that_loses_or_replaces_its_options(self):
        (self.folder / "a.c").write_text("int main(void) { return 0; }")
        self.call("gcc", "-fsanitize=address", "a.c")
        script = "exec 2>&1\n" + AS_IT_IS[1].format("./a.out") + "\nASAN_OPTIONS=detect_leaks=0 ./a.out"
        for patch in "01":
            self.assertEqual(self.comptrace("run", "--patch", patch, "setarch", "-R", "sh", "-ec", script).stdout, "")

    def test_a_child_that_asks_for_a_summary_or_a_file_gets_it(self):
        for preloads in f"{LIBRARY}", f"{LIBRARY}:$LD_PRELOAD":
            self.profile("sh", "-c", f"env -i LD_PRELOAD={preloads} {PLAIN} 2>&1")
            self.assertIn("comptrace: plain on ", self.result.stdout)
        self.profile("env", "-u", "COMPTRACE_LIVE", "COMPTRACE_OUTPUT=own.json", PLAIN)
        self.assertEqual(total(self.load("own.json"), "calls"), 200)  # its forked child has the rest

    def outlive(self, *command, child=PLAIN, **arguments):
        """Returns what a daemon's children write once the command has ended."""
        daemon = f"exec 3<&0; (read go <&3; /bin/true; {child} >/dev/null; echo status $?) 2>&1 & exit 0"
        process = self.start(*command, "--", "sh", "-c", daemon, **arguments)
        self.assertEqual(process.wait(60), 0)
        return process.communicate("go\n", timeout=60)[0]

    def test_a_daemon_that_outlives_us(self):
        self.assertEqual(self.outlive(COMMAND, "run"), "status 0\n")
        self.assertEqual(self.outlive(COMMAND, "record"), "status 0\n")
        self.assertEqual(self.outlive(*self.copy_of_build("my tools"), "run"), "status 0\n")

    def test_a_daemon_goes_on_adding_to_a_named_live_file(self):
        self.assertEqual(self.outlive(COMMAND, "run", "--live", "kept.live"), "status 0\n")
        self.assertEqual(total(self.report("kept.live"), "calls"), PLAIN_CALLS)

    @needs_root
    def test_a_daemon_that_changes_user_and_cannot_read_our_folder(self):
        child = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups grep -q libcomptrace /proc/self/maps"
        self.assertEqual(self.outlive(*self.copy_of_build("private", 0o700), "run", child=child, umask=0o077), "status 0\n")

    def test_a_copy_is_renewed_in_place_and_only_in_our_own_folder(self):
        command = *self.copy_of_build("my tools"), "run", "--", "printenv", "LD_PRELOAD"
        first = self.call(*command).stdout
        self.assertEqual(self.call(*command).stdout, first)
        folder, = (self.folder / "cache").iterdir()
        self.assertTrue(first.startswith(f"{folder}/"))
        folder.chmod(0o777)
        elsewhere = Path(self.call(*command, env={"HOME": str(self.folder)}).stdout).parents[2]
        self.addCleanup(shutil.rmtree, elsewhere)
        self.assertNotEqual(elsewhere, folder)

    def test_other_preloads_stay_and_other_copies_of_ours_go(self):
        inherited = f"libm.so.6 {LIBRARY}:libz.so.1"
        self.profile(COMMAND, "run", "-o", "inner.json", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": inherited})
        self.assertRegex(self.result.stdout, r"^libm\.so\.6:libz\.so\.1:[^ :]+/libcomptrace[^ :/]+\n$")


# Its arguments are a command, which may not write to its code by either way.
FORBID_CHANGES = r"""#include <errno.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int argc, char **argv) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(mprotect), 1,
                     SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, PROT_EXEC));
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(pwrite64), 1, SCMP_A3(SCMP_CMP_GE, 1ull << 32));
    return seccomp_load(filter) || execv(argv[1], argv + 1);
}
"""
# Prints the library that it has, and its `patch` option.
PROBE = r"""#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
int main(void) {
    int (*ctl)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "comptrace_ctl");
    unsigned patch;
    Dl_info file;
    return !dladdr(ctl, &file) || ctl("patch", &patch, &(size_t){ sizeof patch }, NULL, 0) ||
           printf("%s %u\n", strrchr(file.dli_fname, '/') + 1, patch) < 0;
}
"""
PATCHING, EXPORTING = "libcomptrace-patch.so 1\n", "libcomptrace.so.1 0\n"


class WhichLibrary(Case):
    def setUp(self):
        super().setUp()
        self.build("probe", PROBE)

    def build(self, name, source, *flags):
        (self.folder / "a.c").write_text(source)
        self.call(*CC, "-D_GNU_SOURCE", "a.c", "-o", name, *flags)

    def probe(self, *words, **arguments):
        return self.comptrace(*words, "./probe", **arguments).stdout

    def test_the_flag_or_else_the_variable_chooses(self):
        for subcommand in "run", "record":
            self.assertEqual(self.probe(subcommand, "--patch", "1", env={"COMPTRACE_PATCH": "0"}), PATCHING)
            self.assertEqual(self.probe(subcommand, "--patch", "0", env={"COMPTRACE_PATCH": "1"}), EXPORTING)
            self.assertEqual(self.probe(subcommand, env={"COMPTRACE_PATCH": "1"}), PATCHING)
            self.assertEqual(self.probe(subcommand, env={"COMPTRACE_PATCH": "0"}), EXPORTING)
            self.assertIn("--patch 'maybe' is not allowed", self.refused(subcommand, "--patch", "maybe", "./probe"))

    def test_the_default_is_the_documented_one(self):
        default = re.search(r"The default is `--patch (\d)`", (ROOT / "doc/command.md").read_text())[1]
        for subcommand in "run", "record":
            self.assertEqual(self.probe(subcommand), self.probe(subcommand, "--patch", default))

    def test_a_run_inside_a_run(self):
        self.assertEqual(self.probe("run", "--patch", "1", COMMAND, "run", "--patch", "0"), EXPORTING)
        self.assertEqual(self.probe("run", "--patch", "0", COMMAND, "run", "--patch", "1"), PATCHING)
        self.assertEqual(self.probe("run", "--patch", "0", COMMAND, "run"), EXPORTING)

    def test_a_child_that_loses_our_variables_never_patches(self):
        stray = AS_IT_IS[1].format('"$0"')
        self.assertEqual(self.probe("run", "--patch", "0", "sh", "-c", stray), EXPORTING)
        self.assertEqual(self.probe("run", "--patch", "1", "sh", "-c", stray), "libcomptrace-patch.so 0\n")

    def test_where_code_may_not_be_changed(self):
        self.build("forbid", FORBID_CHANGES, "-lseccomp")
        for subcommand, file in ("run", "comptrace.json"), ("record", "comptrace.rec"):
            result = self.call("./forbid", COMMAND, subcommand, "--patch", "1", "sh", "-c", f"./probe; {PLAIN} >/dev/null")
            self.assertEqual(result.stdout, EXPORTING)
            self.assertIn("Code may not be changed here", result.stderr)
            self.assertIn("Code may not be changed here", " ".join(self.report(file)["meta"]["notes"]))


# It keeps all signals blocked, and prints those that it takes.
LISTENER = """import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - {signal.SIGTSTP})
exec(sys.argv[1])
print(os.getpid(), flush=True)
while True:
    taken = signal.sigwaitinfo(signal.valid_signals() - {signal.SIGTSTP, signal.SIGCHLD})
    print(taken.si_signo, "passed on" if taken.si_pid == os.getppid() else "direct", flush=True)
"""
MARK = signal.SIGRTMAX


class Signals(Case):
    def listen(self, subcommand="run", first="", **arguments):
        self.process = self.start(COMMAND, subcommand, "--", "python3", "-Sc", LISTENER, first, **arguments)
        self.pid = self.process.pid
        self.command = int(self.process.stdout.readline())

    def next_signal(self):
        number, how = self.process.stdout.readline().strip().split(" ", 1)
        return int(number), how

    def assert_takes(self, *expected):
        """Signals are passed on in the order of their numbers, so any extra one would come before the mark."""
        self.assertEqual([self.next_signal() for _ in expected], list(expected))
        os.kill(self.pid, MARK)
        self.assertEqual(self.next_signal(), (MARK, "passed on"))

    def witness(self):
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        other, = set(map(int, children)) - {self.command}
        return other

    def test_one_to_the_group_and_one_to_us_each_arrive_once(self):
        for subcommand in "run", "record":
            self.listen(subcommand)
            for number in signal.SIGTERM, signal.SIGINT, signal.SIGRTMIN:
                os.killpg(self.pid, number)
                self.assert_takes((number, "direct"))
                os.kill(self.pid, number)
                self.assert_takes((number, "passed on"))
            self.finish()

    def finish(self):
        witness = self.witness()
        os.kill(self.command, signal.SIGKILL)
        self.process.communicate(timeout=60)
        self.assertEqual(self.process.returncode, -signal.SIGKILL)
        self.assertFalse(Path(f"/proc/{witness}").exists())

    def test_queued_signals_keep_their_number(self):
        self.listen()
        for _ in range(20):
            os.killpg(self.pid, signal.SIGRTMIN)
        for _ in range(3):
            os.kill(self.pid, signal.SIGRTMIN)
        self.assert_takes(*[(signal.SIGRTMIN, "direct")] * 20, *[(signal.SIGRTMIN, "passed on")] * 3)
        self.finish()

    def test_one_from_a_grandchild_to_the_group(self):
        self.listen(first="os.system('trap \\'\\' USR1; kill -USR1 0')")
        self.assert_takes((signal.SIGUSR1, "direct"))
        self.finish()

    def test_a_command_that_has_left_the_group_still_gets_it(self):
        self.listen(first="os.setpgid(0, 0)")
        os.killpg(self.pid, signal.SIGTERM)
        self.assert_takes((signal.SIGTERM, "passed on"))
        self.finish()

    def test_we_alone_are_continued(self):
        self.listen()
        os.killpg(self.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED)
        os.kill(self.pid, signal.SIGCONT)
        self.assert_takes((signal.SIGCONT, "passed on"))
        self.finish()

    def test_killing_by_name_misses_the_witness(self):
        self.listen()
        proc = Path(f"/proc/{self.witness()}")
        for name in (proc / "comm").read_text(), (proc / "cmdline").read_text(), (proc / "exe").readlink().name:
            self.assertNotIn("comptrace", name)
        self.finish()

    def test_a_key_on_the_terminal(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        name = os.ttyname(terminal)
        self.listen(preexec_fn=lambda: os.close(os.open(name, os.O_RDWR)))
        os.write(keyboard, b"\x03")
        self.assert_takes((signal.SIGINT, "direct"))
        os.kill(self.pid, signal.SIGINT)
        self.assert_takes((signal.SIGINT, "passed on"))
        self.finish()
