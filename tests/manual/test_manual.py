"""Each subcommand's --help, and the man pages."""

import re

from support import BUILD, CC, LIBRARY, ROOT, Case

# From the files that define them, so that one which main.c, --help or the pages leave out is noticed.
SUBCOMMANDS = [file.stem for file in (ROOT / "lib/cli/commands").glob("*.c") if "struct ct_subcommand ct_" in file.read_text()]
ESCAPES = {"e": "\\", "-": "-", "(aq": "'", "(ga": "`", "(dq": '"', "(ti": "~", "(ha": "^", "&": "", "fB": "", "fI": "", "fR": ""}


def man_pages():
    return sorted(page for page in (BUILD / "man").glob("man*/*") if not page.is_symlink())


def plain(roff):
    return re.sub(r"\\(\(..|f.|.)", lambda match: ESCAPES.get(match[1], match[0]), roff)


def sections(page):
    _, *parts = re.split(r'(?m)^\.SH "?([A-Z ]+)"?\n', (BUILD / "man" / page).read_text())
    return dict(zip(parts[::2], parts[1::2]))


def examples(page, language):
    return list(map(plain, re.findall(rf"(?s)language: {language}\n\.EX\n(.*?)\.EE\n", sections(page)["EXAMPLES"])))


class Commands(Case):
    def test_every_subcommand_has_help_with_an_example(self):
        self.assertLessEqual({"run", "report"}, set(SUBCOMMANDS))
        for name in SUBCOMMANDS:
            with self.subTest(name):
                self.assertRegex(self.comptrace("--help").stdout, rf"(?m)^  {name} +\S")
                result = self.comptrace(name, "--help")
                self.assertEqual(result.stderr, "")
                self.assertRegex(result.stdout, rf"(?sm)\AUsage: comptrace {name}\b.*^Examples?:\n.*\bcomptrace {name} ")
                self.assertEqual(self.comptrace("help", name).stdout, result.stdout)

    def test_every_subcommand_has_a_whole_page_with_its_flags(self):
        for name in SUBCOMMANDS:
            with self.subTest(name):
                parts = sections(f"man1/comptrace-{name}.1")
                self.assertEqual(list(parts), ["NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXIT STATUS", "ERRORS", "ENVIRONMENT",
                                               "FILES", "EXAMPLES", "SEE ALSO"])
                help_text, shown = re.split(r"Examples?:\n", self.comptrace(name, "--help").stdout)
                flags = re.findall(r"(?m)^  ((?:-\w, )?-[-\w]+(?: [A-Z]\S*)?)", help_text)
                self.assertEqual(re.findall(r"(?m)^\.TP\n(.*)", plain(parts["OPTIONS"])), [*flags, "-h, --help"])
                self.assertIn(shown.split(), [block.split() for block in examples(f"man1/comptrace-{name}.1", "sh")])
                self.assertIn(f"comptrace-{name}(1)", plain(sections("man1/comptrace.1")["COMMANDS"]))

    def test_the_errors_that_the_pages_quote_are_the_commands(self):
        source = "".join(file.read_text() for file in (ROOT / "lib").rglob("*.c"))
        # The last are put together at run time.
        source = re.sub(r'"\s*"', "", source) + "No such file or directory, Permission denied, cannot run"
        quoted = {term for name in SUBCOMMANDS
                  for term in re.findall(r"(?m)^\.TP\n\\&\\fB(.*)\\fR$", sections(f"man1/comptrace-{name}.1")["ERRORS"])}
        self.assertGreater(len(quoted), 30)
        for words in (plain(words).strip(": ") for term in quoted for words in re.split(r"\\fI\w+|^\\-\\-with ", term)):
            self.assertTrue(words in source, words)

    def test_the_variables_that_the_pages_name_are_read(self):
        source = "".join(file.read_text() for file in (ROOT / "lib").rglob("*.[ch]"))
        options = re.findall(r"COMPTRACE_\w+", plain(sections("man7/comptrace-options.7")["OPTIONS"]))
        self.assertEqual(options, [f"COMPTRACE_{name.upper()}" for name in re.findall(r'\.name = "(\w+)"', (ROOT / "lib/config/options.c").read_text())])
        for name in SUBCOMMANDS:
            for variable in re.findall(r"\\fB([A-Z_]{4,})\\fR", sections(f"man1/comptrace-{name}.1")["ENVIRONMENT"]):
                self.assertTrue(f'"{variable}"' in source or variable in (*options, "LD_LIBRARY_PATH"), variable)

    def test_the_pages_refer_only_to_pages_of_ours_that_exist(self):
        for page in man_pages():
            text = plain(page.read_text())
            self.assertNotRegex(text, r"(?m)^@|\]\(|\*\*[A-Z]|<[A-Z]+>|\b(LIB|DOC|SQL|UNIT)DIR\b", page.name)
            for name, section in re.findall(r"\b((?:lib)?comptrace[\w-]*)\((\d)\)", text):
                self.assertTrue((BUILD / f"man/man{section}/{name}.{section}").exists(), f"{page.name}: {name}")


class Functions(Case):
    def test_every_public_function_has_a_whole_page_with_one_other_at_most(self):
        names = re.findall(r"\b(comptrace_(?!private)\w+)@@", self.call("nm", "-D", "--defined-only", LIBRARY).stdout)
        self.assertIn("comptrace_ctl", names)
        for name in names:
            with self.subTest(name):
                parts = sections(f"man3/{name}.3")
                self.assertEqual(list(parts), ["NAME", "SYNOPSIS", "DESCRIPTION", "RETURN VALUE", "ERRORS", "EXAMPLES", "SEE ALSO"])
                self.assertLessEqual(parts["SYNOPSIS"].count(";"), 2)
                for part in "SYNOPSIS", "RETURN VALUE", "EXAMPLES":
                    self.assertIn(f"{name}(", plain(parts[part]))
                self.assertIn(f"{name}(3)", plain(sections("man3/libcomptrace.3")["FUNCTIONS"]))

    def test_nothing_of_the_header_is_missing_from_the_pages(self):
        pages = set(re.findall(r"\w+", " ".join(plain(page.read_text()) for page in (BUILD / "man/man3").iterdir())))
        header = re.sub(r"(?m)^#(if|endif|include).*|/\* ---.*|extern|Returns", "", (ROOT / "include/comptrace.h").read_text())
        self.assertEqual(set(re.findall(r"\w+", re.sub(r".*define COMPTRACE_(H|API|VERSION)\b.*|COMPTRACE_API|\"C\"", "", header))) - pages, set())

    def test_the_programs_compile_and_print_what_their_pages_say(self):
        flags = self.flags("comptrace")
        pages = [page for page in man_pages() if page.name.startswith("comptrace_")]
        self.assertGreater(len(pages), 10)
        for page in pages:
            with self.subTest(page.name):
                program, = examples(page, "c")
                synopsis = re.search(r"(?s)\.EX\n(.*?)\.EE", plain(sections(page)["SYNOPSIS"]))[1]
                (self.folder / "example.c").write_text(synopsis + program)
                self.call(*CC, "-Wall", "-Wextra", "-Werror", "example.c", *flags, "-lzstd")
                result = self.call("./a.out")
                self.assertEqual((bool(result.stdout), result.stderr), (True, ""))
                self.assertIn(examples(page, "output"), ([], [result.stdout]))
