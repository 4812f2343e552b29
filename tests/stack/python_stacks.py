"""What must hold for every CPython that we read. A test class adds `python`, the words that start one."""

import collections
import json
import os
import signal

from support import EVERY_CALL, ROOT

SOURCES = ROOT / "tests/stack/python"
CALLERS = SOURCES / "callers.py"
UNKNOWN = "version or build of Python"


def frames_of(profile, site):
    return [profile["frames"][frame] for frame in site["stack"]]


def python_frames(profile, site):
    return tuple((frame["function"], frame["file"], frame.get("line"))
                 for frame in frames_of(profile, site) if frame.get("language") == "python")


def compressing(profile):
    return [site for site in profile["sites"] if site["direction"] == "compress"]


class Comparing:
    env = None

    def run_python(self, *words, options=(), **arguments):
        return self.profile(*self.python, "-B", *words, options=(*EVERY_CALL, *options), env=self.env, **arguments)

    def pythons_own_stacks(self):
        return collections.Counter(tuple(map(tuple, json.loads(line)))
                                   for log in self.folder.glob("stacks.*") for line in log.read_text().splitlines())

    def assert_as_python_sees(self, *ways):
        profile = self.run_python(CALLERS, *ways)
        found = collections.Counter()
        for site in compressing(profile):
            found[python_frames(profile, site)] += site["calls"]
        expected = self.pythons_own_stacks()
        self.assertTrue(expected)
        self.assertEqual((found - expected, expected - found), ({}, {}))
        return profile

    def assert_native_frames_in_place(self):
        profile = self.assert_as_python_sees("through_c")
        site, = compressing(profile)
        order = []
        for frame in frames_of(profile, site):
            if frame.get("language"):
                order.append(frame["function"])
            elif os.path.basename(profile["modules"][frame["module"]]["path"]) == "libc.so.6" and order[-1:] != ["libc"]:
                order.append("libc")
        self.assertEqual([name.split(".")[-1] for name in order], ["compress", "compare", "libc", "through_c", "<module>", "libc"])
        self.assertFalse(site.get("stack_cut"))


class PythonStacks(Comparing):
    def test_every_call_has_the_stack_that_python_sees(self):
        self.assert_as_python_sees("calls", "generators", "threads", "coroutines", "processes", "made_and_freed",
                                   "far_lines", "names", "traced", "deep", "small_stack")

    def test_native_frames_keep_their_place_between_python_frames(self):
        self.assert_native_frames_in_place()

    def test_optimizing_does_not_split_a_site(self):
        profile = self.assert_as_python_sees("calls", "generators")
        self.assertEqual(len(compressing(profile)), len(self.pythons_own_stacks()))

    def test_a_stack_that_is_too_deep_keeps_its_inner_frames(self):
        profile = self.run_python(CALLERS, "too_deep")
        (site,), (whole,) = compressing(profile), self.pythons_own_stacks()
        self.assertEqual(python_frames(profile, site), whole[:63])
        self.assertTrue(site["stack_cut"])

    def test_frames_outlive_a_killed_process(self):
        profile = self.run_python("-c", "import os, zlib\ndef last(): zlib.compress(b'a')\nlast()\nos.kill(os.getpid(), 9)",
                                  status=-signal.SIGKILL)
        self.assertEqual([python_frames(profile, site) for site in compressing(profile)],
                         [(("last", "<string>", 2), ("<module>", "<string>", 3))])

    def test_daemon_threads_may_compress_while_python_shuts_down(self):
        self.env = {**(self.env or {}), "PYTHONMALLOC": "debug"}
        profile = self.run_python(SOURCES / "daemons.py", "8")
        self.assertIn("pack", {frame[0] for site in compressing(profile) for frame in python_frames(profile, site)})
        self.assertEqual(profile["meta"]["notes"], [])
