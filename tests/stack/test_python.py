"""Python's frames, with the Python that runs the tests. tests/tools has the other versions."""

import sys

from python_stacks import CALLERS, SOURCES, UNKNOWN, Comparing, PythonStacks, compressing, python_frames
from support import CC, Case, functions


class ThisPython(PythonStacks, Case):
    python = sys.executable,


class AnyPython(Comparing, Case):
    python = sys.executable,

    def innermost(self, source):
        profile = self.run_python("-c", "import zlib\n" + source)
        site, = compressing(profile)
        return python_frames(profile, site)[0]

    def test_the_option_turns_it_off(self):
        profile = self.run_python(CALLERS, "calls", options=("--languages", "java"))
        self.assertEqual({python_frames(profile, site) for site in compressing(profile)}, {()})

    def test_a_library_preloaded_by_hand_reads_python(self):
        self.preloaded(sys.executable, "-B", CALLERS, "deep", live="host.live", mode="calls", period=1)
        profile = self.report("host.live")
        self.assertEqual({python_frames(profile, site) for site in compressing(profile)}, set(self.pythons_own_stacks()))

    def test_a_signal_handler_in_c_gets_native_frames(self):
        (self.folder / "handler.c").write_text("""#include <signal.h>
#include <zlib.h>
static void handle(int number) { Bytef out[99]; uLongf size = 99; compress(out, &size, (Bytef *)&number, 1); }
void interrupt(void) { signal(SIGUSR1, handle); raise(SIGUSR1); }""")
        self.call(*CC, "-shared", "-fPIC", "-o", "handler.so", "handler.c", "-lz")
        profile = self.run_python("-c", "import ctypes; ctypes.CDLL('./handler.so').interrupt()")
        site, = compressing(profile)
        self.assertEqual((functions(profile, site)[0], python_frames(profile, site)), ("handle", ()))

    def test_a_long_name_keeps_its_end_and_shows_the_cut(self):
        for letter in "aé📦":
            _, file, _ = self.innermost(f"exec(compile('zlib.compress(b\"a\")', {ascii(letter)} * 9000 + '/end.py', 'exec'))")
            self.assertRegex(file, rf"^\.\.\.{letter}{{60,}}/end\.py$")

    def test_a_name_that_is_not_utf8_does_not_spoil_the_profile(self):
        _, file, _ = self.innermost("exec(compile('zlib.compress(b\"a\")', 'caf\\udce9.py', 'exec'))")
        self.assertEqual(file, r"caf\xe9.py")

    def test_code_made_without_end_leaves_room_for_the_code_that_matters(self):
        profile = self.run_python("-c", """import os, zlib
def once(number): exec(compile("zlib.compress(b'a')", f"<made {number}>", "exec"))
def late(): zlib.compress(os.urandom(15000))
for number in range(6000): once(number)
for _ in range(20): late()""")
        self.assert_sites_equal_totals(profile)
        late = [site["calls"] for site in compressing(profile) if ("late", "<string>", 3) in python_frames(profile, site)]
        self.assertEqual(late, [20])

    def test_a_version_or_build_that_is_not_known_gets_native_frames_and_one_note(self):
        versions = {"later": 0x036300f0, "alpha": 0x030e00a1, "4.11": 0x040b00f0, "other 3.11": 0x030b00f0, "other 3.14": 0x030e00f0}
        for name, version in versions.items():
            with self.subTest(name):
                self.call(*CC, "-rdynamic", f"-DVERSION={version}", "-o", "impostor", SOURCES / "impostor.c", "-lz")
                profile = self.profile("./impostor", options=("--mode", "calls", "--period", "1"))
                self.assertEqual([UNKNOWN in note for note in profile["meta"]["notes"]], [True])
                self.assertEqual({tuple(functions(profile, site)[:2]) for site in profile["sites"]},
                                 {("_PyEval_EvalFrameDefault", "main")})
