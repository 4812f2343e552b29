"""tests/check-includes fails on each kind of fault. `make lint` runs it on the source."""

from support import ROOT, Case

ORDER = "low\nhigh  # a comment\nside after low\n"
SOUND = {"low/a.h": [], "low/b.h": ["low/a.h"], "low/b.c": ["low/b.h", "comptrace.h"], "high/c.h": ["low/b.h"], "side/d.c": ["low/a.h"]}


class CheckIncludes(Case):
    def check(self, changes, status=1):
        (self.folder / "order").write_text(ORDER)
        for name, includes in {**SOUND, **changes}.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text("".join(f'#include "{path}"\n' for path in includes))
        return self.call(ROOT / "tests/check-includes", self.folder, status=status).stderr

    def test_a_sound_tree_passes(self):
        self.assertEqual(self.check({}, status=0), "")

    def test_an_include_against_the_order(self):
        self.assertEqual(self.check({"low/e.c": ["high/c.h"]}), "lib/low/e.c may not include high/c.h\n")

    def test_an_include_from_another_branch(self):
        self.assertEqual(self.check({"side/d.c": ["high/c.h"]}), "lib/side/d.c may not include high/c.h\n")

    def test_a_cycle_within_a_folder(self):
        self.assertRegex(self.check({"low/a.c": ["low/a.h", "low/b.h"]}), r"\Athese include each other: low/(a -> low/b -> low/a|b -> low/a -> low/b)\n\Z")

    def test_a_stray_folder(self):
        self.assertEqual(self.check({"lower/e.c": []}), "lib/lower/e.c is in no folder of lib/order\n")
