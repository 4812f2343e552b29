"""The interface against the baseline in tests/compatibility/abi, and that comparison against changed libraries."""

import re
import shutil

from support import BUILD, LIBRARY, ROOT, Case

CHECK = ROOT / "tests/compatibility/abi/check"
HEADER = "include/comptrace.h"
END_OF_SITE = "double call_sizes[COMPTRACE_SIZE_BUCKETS];\n"
END_OF_SAMPLE = "size_t labels_size;\n"
GROWN_SITE = (HEADER, END_OF_SITE, END_OF_SITE + "double added;\n")


class Abi(Case):
    def compare_changed(self, *changes):
        """Links the library again, with the files that define its interface changed.

        Returns the complaints, if the check fails.
        """
        for folder in "include", "lib":
            shutil.copytree(ROOT / folder, self.folder / folder, dirs_exist_ok=True)
        for name, old, new in changes:
            text = (self.folder / name).read_text()
            self.assertIn(old, text)
            (self.folder / name).write_text(text.replace(old, new, 1))
        sources = [path if re.search(r"(?m)^(\w[^(\n]*\W)?comptrace_\w+\(", path.read_text()) else BUILD / "obj" / path.parent.name / f"{path.stem}.o"
                   for path in sorted((self.folder / "lib").glob("*/*.c")) if path.parent.name != "cli" and path.stem != "no_exported_names"]
        sources += (BUILD / "obj/loader/patching").glob("*.o")
        self.call("cc", "-g", "-D_GNU_SOURCE", "-Iinclude", "-Ilib", "-shared", "-fPIC", "-o", "changed.so", *sources,
                  "-Wl,-soname,libcomptrace.so.1,--version-script=lib/libcomptrace.map")
        check = self.start(CHECK, "changed.so", "include")
        out, err = check.communicate()
        self.assertEqual(err, "")
        return out if check.returncode else None

    def test_the_library_keeps_its_interface(self):
        self.call("sh", "-c", '"$@" >&2', "sh", CHECK, LIBRARY, ROOT / "include")

    def test_additions_are_no_break(self):
        self.assertIsNone(self.compare_changed(
            GROWN_SITE, (HEADER, END_OF_SAMPLE, END_OF_SAMPLE + "int added;\n"), (HEADER, "COMPTRACE_PPROF }", "COMPTRACE_PPROF, COMPTRACE_NEW }"),
            ("lib/api/snapshot.c", "void comptrace_snapshot_free", "void comptrace_added(void) {}\nvoid comptrace_snapshot_free")))

    def test_breaks_are_caught(self):
        breaks = {
            "comptrace_snapshot_free": [("lib/api/snapshot.c", "void comptrace_snapshot_free", "void comptrace_renamed")],
            "COMPTRACE_1": [("lib/libcomptrace.map", "COMPTRACE_1", "COMPTRACE_2")],
            "comptrace_snapshot_print": [(name, "FILE *file)", "FILE *file, int more)") for name in (HEADER, "lib/api/snapshot.c")],
            "COMPTRACE_JSON": [(HEADER, "COMPTRACE_TEXT, COMPTRACE_JSON", "COMPTRACE_JSON, COMPTRACE_TEXT")],
            "COMPTRACE_FAILED": [(HEADER, "COMPTRACE_FAILED = 1 << 6", "COMPTRACE_FAILED = 1 << 20")],
            "LEVEL_UNKNOWN": [(HEADER, "COMPTRACE_LEVEL_UNKNOWN INT32_MIN", "COMPTRACE_LEVEL_UNKNOWN (-1)")],
            "comptrace_call": [(HEADER, "uint64_t opaque[16];", "uint64_t opaque[16], more;")],
            "comptrace_sample": [(HEADER, "    const char *algorithm;\n", "    const char *algorithm, *inserted;\n")],
            "comptrace_site": [GROWN_SITE, (HEADER, "    double errors;", "    uint64_t errors;")],
        }
        for culprit, changes in breaks.items():
            with self.subTest(culprit):
                self.assertIn(culprit, self.compare_changed(*changes) or "it passed")

    def test_a_library_without_types_does_not_pass(self):
        self.call("strip", "-o", "stripped.so", LIBRARY)
        self.assertIn("no types", self.call(CHECK, "stripped.so", ROOT / "include", status=2).stderr)
