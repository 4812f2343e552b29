"""Python's frames in each version that conda-forge has, and in programs that embed one."""

import shutil
import unittest

from python_stacks import CALLERS, SOURCES, UNKNOWN, Comparing, PythonStacks, compressing, python_frames
from support import BUILD, CC, Case

RELEASES = BUILD / "releases"
VERSIONS = "3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"

needs_releases = unittest.skipUnless((RELEASES / "python-3.8.done").exists(), "needs make setup-releases")


def program(version):
    return RELEASES / f"python-{version}/bin/python"


for each in VERSIONS:
    name = "Python_" + each.replace(".", "_")
    globals()[name] = needs_releases(type(name, (PythonStacks, Case), {"python": (program(each),)}))


@needs_releases
class OtherBuilds(Comparing, Case):
    def check(self, *python, home):
        self.python, self.env = python, {"PYTHONHOME": str(home)}
        for check in self.assert_native_frames_in_place, lambda: self.assert_as_python_sees("threads", "coroutines"):
            check()
            for log in self.folder.glob("stacks.*"):
                log.unlink()

    def test_a_libpython_that_is_linked_or_loaded_as_a_plugin(self):
        for version in "3.9", "3.13t":
            home = RELEASES / f"python-{version}"
            library = home / f"lib/libpython{version}.so.1.0"
            for flags in (), ("-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent}"):
                with self.subTest(version=version, is_linked=bool(flags)):
                    self.call(*CC, "-o", "server", SOURCES / "embedder.c", *flags, "-ldl")
                    self.check("./server", library, program(version), home=home)

    def test_a_stripped_program_of_another_name_with_python_built_in(self):
        for version in "3.9", "3.14":
            with self.subTest(version):
                self.call("strip", "-o", "server", shutil.copy(program(version), self.folder))
                self.check("./server", home=RELEASES / f"python-{version}")

    def test_greenlets_share_a_site_wherever_they_were_started(self):
        self.python = program("3.13"),
        self.assertEqual(len(compressing(self.assert_as_python_sees("greenlets"))), 1)

    def test_an_older_version_gets_native_frames_and_one_note(self):
        self.python = program("3.8"),
        profile = self.run_python(CALLERS, "threads")
        self.assertEqual({python_frames(profile, site) for site in compressing(profile)}, {()})
        self.assertEqual([UNKNOWN in note for note in profile["meta"]["notes"]], [True])
