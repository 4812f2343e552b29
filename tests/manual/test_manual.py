"""Each subcommand's --help, and the manual pages that are made of it and of the header."""

import re

from support import BUILD, LIBRARY, ROOT, Case

# From the files that define them, so that one which main.c, --help or the pages leave out is noticed.
SUBCOMMANDS = [file.stem for file in (ROOT / "lib/cli/commands").glob("*.c") if "struct ct_subcommand ct_" in file.read_text()]


def page(name):
    return re.sub(r"\\f[BIRP]|\\[,/&]", "", (BUILD / "man" / name).read_text()).replace("\\-", "-")


class Manual(Case):
    def test_every_subcommand_has_help_with_an_example(self):
        self.assertLessEqual({"run", "report"}, set(SUBCOMMANDS))
        for name in SUBCOMMANDS:
            with self.subTest(name):
                self.assertRegex(self.comptrace("--help").stdout, rf"(?m)^  {name} +\S")
                result = self.comptrace(name, "--help")
                self.assertEqual(result.stderr, "")
                self.assertRegex(result.stdout, rf"(?sm)\AUsage: comptrace {name}\b.*^Examples?:\n.*\bcomptrace {name} ")

    def test_every_subcommand_has_a_page_with_its_flags(self):
        for name in SUBCOMMANDS:
            with self.subTest(name):
                text = page(f"man1/comptrace-{name}.1")
                for expected in ".SH EXAMPLE", *re.findall(r"--[a-z-]+", self.comptrace(name, "--help").stdout):
                    self.assertIn(expected, text)
                self.assertIn(f".BR comptrace-{name} (1)", page("man1/comptrace.1"))

    def test_every_public_function_leads_to_the_librarys_page(self):
        names = re.findall(r"\b(comptrace_(?!private)\w+)@@", self.call("nm", "-D", "--defined-only", LIBRARY).stdout)
        self.assertIn("comptrace_ctl", names)
        for name in names:
            self.assertIn(f"{name}(", page(f"man3/{name}.3"))
        self.assertNotRegex(page("man3/libcomptrace.3"), r"(?m)^ \* |COMPTRACE_API")
