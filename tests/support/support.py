"""What the tests of the built command and libraries share."""

import json
import os
import random
import shlex
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()
COMMAND = Path(os.environ.get("COMPTRACE", BUILD / "comptrace"))
LIBRARY = BUILD / "libcomptrace.so"
PATCH_LIBRARY = BUILD / "libcomptrace-patch.so"
HOSTS = BUILD / "tests/hosts"
PROGRAMS = BUILD / "tests/programs"
CC = shlex.split(os.environ.get("CC", "cc"))
CXX = shlex.split(os.environ.get("CXX", "c++"))
EMULATOR = shlex.split(os.environ.get("EMULATOR", ""))
EVERY_CALL = ("--mode", "calls", "--period", "1")
FIGURES = ("calls", "errors", "uncompressed_bytes", "compressed_bytes")
IS_ROOT = os.geteuid() == 0
NOBODY = 65534

# No test may ask a real server for debug files.
os.environ.pop("DEBUGINFOD_URLS", None)

needs_root = unittest.skipUnless(IS_ROOT, "needs root")


def slow(case):
    """For a class that `make test` leaves to `make test-slow`."""
    case.is_slow = True
    return case


def log_text(size, seed):
    rng = random.Random(seed)
    lines = (b"GET /item/%d %d %dms\n" % (rng.randrange(9999), rng.choice((200, 404)), rng.randrange(99))
             for _ in range(size // 16))
    return b"".join(lines)[:size]


def total(profile, field, direction="compress"):
    return sum(row[field] for row in profile["totals"] if row["direction"] == direction)


def functions(profile, site):
    return [profile["frames"][frame].get("function") for frame in site["stack"]]


class Case(unittest.TestCase):
    """Each test works in a folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.folder.chmod(0o755)

    def start(self, *command, env=None, **arguments):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("COMPTRACE_")}
        arguments = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **arguments}
        process = subprocess.Popen(command, cwd=self.folder, env={**inherited, **(env or {})}, encoding="utf-8",
                                   errors="surrogateescape", start_new_session=True, **arguments)
        self.addCleanup(self.end, process)
        return process

    @staticmethod
    def end(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def call(self, *command, status=0, input=None, **arguments):
        process = self.start(*command, **arguments)
        out, err = process.communicate(input, timeout=200)
        self.assertEqual(process.returncode, status, f"{command}\n{err}")
        return subprocess.CompletedProcess(command, status, out, err)

    def comptrace(self, *words, **arguments):
        return self.call(COMMAND, *words, **arguments)

    def load(self, name="comptrace.json"):
        return json.loads((self.folder / name).read_bytes().decode("utf-8"))

    def profile(self, *command, options=(), **arguments):
        self.result = self.comptrace("run", *options, "--", *command, **arguments)
        return self.load()

    def report(self, *words):
        return json.loads(self.comptrace("report", "--format", "json", *words).stdout)

    def preloaded(self, *command, status=0, preexec_fn=None, input=None, **options):
        env = {f"COMPTRACE_{name.upper()}": str(value) for name, value in options.items()}
        return self.call(*command, status=status, preexec_fn=preexec_fn, input=input, env={"LD_PRELOAD": str(LIBRARY), **env})

    def refused(self, *words, **arguments):
        """Returns the one line with which the command refuses."""
        result = self.comptrace(*words, status=2, **arguments)
        self.assertEqual(result.stdout, "")
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        return result.stderr

    def flags(self, package, *options, path=BUILD):
        found = self.call("pkg-config", "--cflags", "--libs", *options, package, env={"PKG_CONFIG_PATH": str(path)})
        return shlex.split(found.stdout)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def assert_sites_equal_totals(self, profile):
        for row in profile["totals"]:
            sites = [site for site in profile["sites"]
                     if (site["codec"], site["direction"]) == (row["codec"], row["direction"])]
            self.assertEqual([sum(site[field] for site in sites) for field in FIGURES],
                             [row[field] for field in FIGURES])
