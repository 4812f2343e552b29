"""What the tests, the soak and the benchmark of `comptrace attach` share."""

import signal
import subprocess
import time
import unittest
from contextlib import contextmanager
from pathlib import Path

from support import BUILD, COMMAND, Case

PROGRAMS = BUILD / "tests/attach"
BUSY = PROGRAMS / "busy"
INPUT_SIZE = 2000
# Reading debug files would take most of the time.
BRIEFLY = "attach", "--duration", "0.01", "--sysroot", "."


def mappings(pid):
    return Path(f"/proc/{pid}/maps").read_text().splitlines()


def virtual_size(pid):
    return Path(f"/proc/{pid}/statm").read_text().split()[0]


def is_traced(pid):
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            if "TracerPid:\t0\n" not in (task / "status").read_text():
                return True
        except (FileNotFoundError, ProcessLookupError):
            pass
    return False


def holds_lease(pid):
    """Whether the library in the process is on, or about to be."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in mappings(pid):
            if "comptrace-lease" in line:
                memory.seek(int(line.partition("-")[0], 16))
                try:
                    if any(memory.read(8)):
                        return True
                except OSError:
                    pass
    return False


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class AttachCase(Case):
    def await_true(self, condition, command=None):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            if command and command.poll() is not None:
                self.fail(command.stderr.read())
            time.sleep(0.002)

    def host(self, *command, **arguments):
        host = self.start(*command, **arguments)
        line = host.stdout.readline()
        self.assertEqual(line, "ready\n", line or host.stderr.read())
        return host

    def ask(self, host, line):
        host.stdin.write(f"{line}\n")
        host.stdin.flush()
        answer = host.stdout.readline()
        self.assertTrue(answer, answer or f"{host.stderr.read()} (status {host.wait()})")
        return answer.strip()

    def assert_unharmed(self, host):
        if "alone" in host.args:
            host.send_signal(signal.SIGTERM)
        self.assertEqual((*host.communicate(timeout=120), host.returncode), ("unharmed\n", "", 0), host.args)

    def start_attach(self, *words, on, **arguments):
        """Returns the command once each of the processes `on` is switched on."""
        command = self.start(COMMAND, "attach", *map(str, words), **arguments)
        self.await_attached(on, command)
        return command

    def await_attached(self, pids, command):
        self.await_true(lambda: all(holds_lease(pid) and not is_traced(pid) for pid in pids), command)

    def finish_attach(self, command):
        command.send_signal(signal.SIGINT)
        self.summary = command.communicate(timeout=120)[1]
        self.assertEqual(command.returncode, 0, self.summary)
        return self.load()

    @contextmanager
    def attached(self, pid, *options, workers=(), **arguments):
        """Yields a dictionary that holds the profile afterwards."""
        profile = {}
        command = self.start_attach(*options, pid, on=(pid, *workers), **arguments)
        yield profile
        profile.update(self.finish_attach(command))

    def attach_briefly(self, pid, *options):
        self.comptrace(*BRIEFLY, *options, str(pid))
        return self.load()

    def attach_killed_at(self, step, pid):
        """Returns how many steps there were, or None if it was killed."""
        command = self.start(COMMAND, *BRIEFLY, str(pid),
                             env={"LD_PRELOAD": str(PROGRAMS / "kill_at_step.so"), "KILL_AT_STEP": str(step)})
        out, err = command.communicate(timeout=120)
        self.assertIn(command.returncode, (0, -signal.SIGKILL), err)
        return int(out) if command.returncode == 0 else None

    def survive_kill(self, step, *words, earlier=0):
        """The host goes on, is off, and can be attached to again. Returns whether the step was reached."""
        host = self.host(BUSY, *words, env={"ALLOW_EINTR": "1"})
        for _ in range(earlier):
            self.attach_briefly(host.pid)
        was_killed = self.attach_killed_at(step, host.pid) is None
        self.assertFalse(holds_lease(host.pid))
        if "alone" not in words:
            self.ask(host, 3)
        self.await_true(lambda: self.may_attach(host))
        self.assert_unharmed(host)
        return was_killed

    def may_attach(self, host):
        """A borrowed thread may still be finishing."""
        command = self.start(COMMAND, *BRIEFLY, str(host.pid))
        message = command.communicate(timeout=120)[1]
        self.assertTrue(command.returncode == 0 or "is at work" in message, message)
        return command.returncode == 0


def ptrace_is_allowed():
    """From a sibling, as the command is to a test's hosts."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        return subprocess.run(["head", "-c0", f"/proc/{other.pid}/mem"], stderr=subprocess.DEVNULL).returncode == 0


needs_ptrace = unittest.skipUnless(ptrace_is_allowed(), "the kernel refuses ptrace")
