"""Wherever the manual lists options, findings, codecs or subcommands, it lists just those of the source's table."""

import re
import subprocess
import unittest

from support import COMMAND, ROOT
from test_manual import SUBCOMMANDS


def read(path):
    return (ROOT / path).read_text()


def rows_of(path):
    """Maps the name of each row of a C table to the row's text."""
    rows = re.findall(r'(?s)\] = \{\s*(\.name = "([\w-]+)".*?)\},?\n', read(path))
    return {name: text for text, name in rows}


def table(path, heading):
    """The rows of the Markdown table whose first heading that is, as lists of cells without backquotes."""
    body = re.search(rf"(?m)^\| {re.escape(heading)} \|.*\n\|[-|]+\n((?:\|.*\n)+)", read(path))[1]
    return [[cell.strip() for cell in line.replace("`", "").split("|")[1:-1]] for line in body.splitlines()]


def listed(text, pattern):
    """The items of the list, such as "a, b and c", that is the pattern's group."""
    return re.split(r",? and |, ", re.search(pattern, " ".join(text.split()))[1])


OPTIONS = rows_of("lib/config/options.c")
FINDINGS = rows_of("lib/catalog/findings.c")
CODECS = {name: row for row, name in re.findall(r"(?ms)^CT_CODEC\((\w+, \d+, ([\w-]+),.*?)\)$", read("lib/catalog/codecs.def"))}


class Lists(unittest.TestCase):
    def test_the_options_in_the_manual(self):
        rows = {row[0]: row for row in table("doc/options.md", "Name")}
        self.assertEqual(list(rows), list(OPTIONS))
        self.assertCountEqual(listed(rows["codecs"][2], "a list from (.*)"), [*CODECS, "custom"])

    def test_the_options_values_and_defaults_in_the_manual(self):
        def words(text):
            return set(re.findall(r"\w+(?:[.-]\w+)*", re.sub(r"(?<=\d),(?=\d)", "", text)))

        said = " ".join(subprocess.run([COMMAND, "help", "options"], capture_output=True, text=True).stdout.split())
        for name, default, values, _ in table("doc/options.md", "Name"):
            allowed, initial = re.search(rf"--{name} [A-Z]+ [^:(]*(?:: (.*?))? ?\(default: ([^,)]*)", said).groups("")
            values = values.replace("10^12", str(10**12)).replace("2^63 − 1", str(2**63 - 1))
            self.assertLessEqual(words(initial), words(default), name)
            self.assertLessEqual(words(re.sub(r"^a [a-z ]+ from|^all, or a list from| or ", " ", allowed)), words(values), name)

    def test_the_options_in_the_header(self):
        lists = (listed(read("include/comptrace.h"), rf"{kind} options: (.*?) \*") for kind in ("Number", "Text"))
        texts = [name for name, row in OPTIONS.items() if re.search(r"\.words|CT_PATH|CT_PERCENTAGE", row)]
        self.assertEqual(list(map(set, lists)), [set(OPTIONS) - set(texts), set(texts)])

    def test_the_findings(self):
        self.assertCountEqual([(row[0], row[2]) for row in table("doc/findings.md", "`kind`")],
                              [(name, "upper bound" if ".is_upper_bound = true" in row else "measured") for name, row in FINDINGS.items()])

    def test_the_codecs(self):
        self.assertCountEqual([row[0] for row in table("doc/codecs.md", "Codec")], CODECS)
        self.assertCountEqual(listed(read("README.md"), r"It sees (.*?), and a service"), CODECS)

    def test_the_codecs_that_findings_concern(self):
        manual = read("doc/findings.md")
        self.assertCountEqual(listed(manual, r"High levels: (.*?) \|"),
                              [f"{name} {level}" for name, row in CODECS.items() for level in re.findall(r"\.high_level = (\d+)", row)])
        self.assertCountEqual([item.split()[0] for item in listed(manual, r"offer reuse: (.*?) \|")],
                              [name for name, row in CODECS.items() if ".reuse_advice" in row])

    def test_the_subcommands(self):
        pages = [row for row in table("README.md", "Page") if row[2]]
        self.assertCountEqual([name for row in pages for name in row[2].split(", ")], SUBCOMMANDS)
        for link, _, names in pages:
            for name in names.split(", "):
                self.assertRegex(read(re.search(r"\((.*?)\)", link)[1]), rf"comptrace {name}\b")


class Links(unittest.TestCase):
    def test_links_and_paths_lead_somewhere(self):
        for page in ROOT / "README.md", *(ROOT / "doc").glob("*.md"):
            text = page.read_text()
            for path in re.findall(r"`((?:lib|tests|include|examples|doc)/[a-z0-9_./-]*)`", text):
                self.assertTrue((ROOT / path).exists(), f"{page.name}: {path}")
            for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", text):
                target = page.parent / (path or page.name)
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                    self.assertIn(anchor, [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings], page.name)
