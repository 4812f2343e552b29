"""The commands that the manual shows are run as they are written, each page's in order, on the stage in stage/.

With FULL_SIZE=1, as in `make test-manual`, nothing is cut short.
"""

import os
import re
import shlex
import shutil
import subprocess
import unittest

from fleet import DUCKDB
from support import BUILD, ROOT, Case, needs_root, slow
from test_manual import examples, man_pages

# Every command that matches none of these is run.
NOT_RUN = {
    r"^(sudo )?make\b": "CI makes these targets itself, and tests/tools/test_install.py installs",
    r"\bscan --all\b": "it would sample other people's processes; `make test-scan` does it in a guest",
    r"\bsystemctl\b|/etc/systemd/|\bapt install\b": "it changes the system; `make test-deb` does it in a guest",
    r"\bflamegraph\.pl\b": "Debian has no package of it",
}
# The fenced blocks that hold no commands.
OTHER_LANGUAGES = {"cmake", "ini", "yaml"}

# Before a command that matches, this function of stage/props makes what it needs, unless that is there.
PROPS = {
    r"\./service\b|\bservice\.c\b": "service_program",
    r"--pid (\d+)": "service_with_id",
    r"comptrace .* (/dev/shm/\w+\.live)": "live_file",
    r"comptrace (?:report|diff|serve|merge|export)\b.* (\w+\.json)$": "profile",
    r"comptrace (?:report|diff)\b.* (\w+\.json) ": "profile",
    r"\b(before|after|profiles)\b(?:/| -)": "profiles",
    r"comptrace (?:replay|advise)\b.* (\w+\.rec)\b": "recording",
    r"^comptrace query (\w+)": "dataset",
    r"://127\.0\.0\.1:(\d+)": "listener",
    r"/run/nginx\.pid|pidof .*nginx": "busy_nginx",
}
# These end only on Ctrl-C, and those of the second kind would take long without it.
ENDLESS = r"comptrace (serve|tail -f|save --every|(attach|scan --pid)(?!.*--duration))\b"
LONG = r"comptrace (attach|scan)\b.*--duration"
# What a quick run adds to, or changes in, a command.
SHORTER = {r"\bdb_bench(?= --)": "db_bench --num=20000", r"\?seconds=\d+": "?seconds=1"}

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
TOOLS = "bsdtar", "curl", "db_bench", "go", "ip", "jq", "nginx", "node"
MISSING = [tool for tool in TOOLS if not shutil.which(tool, path=os.environ["PATH"] + ":/usr/sbin")] + ["duckdb"] * (not DUCKDB)
FENCED = r"(?ms)^```(\w*)\n(.*?)^```$"
PAGES = ROOT / "README.md", *sorted((ROOT / "doc").glob("*.md"))


def is_complete(command):
    if command.endswith("\\"):
        return False
    if not re.search(r"""['"(|]|<<|&&|\b(do|then)\b""", command):
        return True
    return not subprocess.run(["bash", "-n"], input=command, text=True, capture_output=True).stderr


def split(text, prompt=""):
    """With a prompt, the lines between the commands are their output."""
    commands, command = [], ""
    for line in text.splitlines():
        if command or (line.startswith(prompt) and line.strip() and not line.startswith("#")):
            command += f"\n{line}" if command else line.removeprefix(prompt)
            if is_complete(command):
                commands.append(command)
                command = ""
    assert not command, f"unfinished: {command}"
    return commands


def commands_of_markdown(text):
    """Those of `sh` blocks, those after "$ " in plain ones, and indented ones that are no synopsis."""
    unclear = re.search(r"(?m)^ *(```|~~~).*|^\n {4}(?!(sudo )?comptrace |[A-Z][a-z]* ).*", re.sub(FENCED, "", text))
    assert not unclear, f"fence this from the start of the line: {unclear[0]}"
    commands = []
    for language, block, indented in re.findall(FENCED + r"|^    ((?:sudo )?comptrace [^[\n]*)$", text):
        assert language in {"sh", "", *OTHER_LANGUAGES}, f"how is a block of {language} tested?"
        assert language or not re.search(r"(?m)^(sudo |build/)?comptrace ", block), f"mark as sh, or with a prompt: {block}"
        commands += split(block + indented, "" if language == "sh" or indented else "$ ")
    return commands


def is_run(command):
    return not any(re.search(pattern, command) for pattern in NOT_RUN)


def script_of(commands):
    lines = ["jobs=()"]
    for command in commands:
        words = re.sub(r"\s+#.*", "", command)
        lines.append(f"echo {shlex.quote('$ ' + command)} >&2")
        lines += [shlex.join([prop, *match.groups()]) for pattern, prop in PROPS.items() for match in re.finditer(pattern, words)]
        command = re.sub(r"(?<=LD_PRELOAD=)/\S*/(?=libcomptrace)", "$BUILD/", command)  # nothing is installed
        for pattern, shorter in () if FULL_SIZE else SHORTER.items():
            command = re.sub(pattern, shorter, command)
        if words.endswith("&"):
            lines += command, "jobs+=($!)"
        elif re.search(ENDLESS if FULL_SIZE else f"{ENDLESS}|{LONG}", words):
            lines += "export PRESS_CTRL_C=1", command, "unset PRESS_CTRL_C"
        else:
            lines += command, "(($? == 0))"  # set -e overlooks the left side of &&
    return "\n".join([*lines, 'check_jobs "${jobs[@]}"'])


class StageCase(Case):
    def perform(self, commands, status=0):
        return self.call(ROOT / "tests/manual/stage/enter", ROOT, BUILD, script_of(commands), status=status)

    def perform_pages(self, pages):
        for name, commands in pages.items():
            if any(map(is_run, commands)):
                with self.subTest(name):
                    self.assertNotIn("cannot be preloaded", self.perform(filter(is_run, commands)).stderr)


def commands_of_the_manual():
    return {page.name: commands_of_markdown(page.read_text()) for page in PAGES}


def commands_of_the_man_pages():
    return {page.name: [command for block in examples(page, "sh") for command in split(block)] for page in man_pages()}


class Blocks(unittest.TestCase):
    def test_every_excuse_is_still_needed(self):
        commands = [command for pages in (commands_of_the_manual(), commands_of_the_man_pages()) for page in pages.values() for command in page]
        self.assertGreater(sum(map(is_run, commands)), 40)
        for pattern in NOT_RUN:
            self.assertTrue(any(re.search(pattern, command) for command in commands), pattern)


@slow
@needs_root
@unittest.skipIf(MISSING, f"needs {', '.join(MISSING)}")
class ShownCommands(StageCase):
    def test_the_manual(self):
        self.perform_pages(commands_of_the_manual())

    def test_the_man_pages(self):
        self.perform_pages(commands_of_the_man_pages())

    def test_a_command_that_fails_is_noticed(self):
        for commands in (["comptrace report --no-such-flag | cat", "true"], ["comptrace nothing && true", "true"],
                         ["comptrace serve --no-such-flag &", "wait_until test ! -e /proc/$!"]):
            self.assertIn("comptrace: unknown", self.perform(commands, status=1 if "&&" in commands[0] else 2).stderr)

    def test_the_machine_is_out_of_reach(self):
        result = self.perform([f"test ! -w /usr -a ! -w /etc -a ! -w {ROOT} -a ! -e {self.folder}", "cat /proc/1/comm", "ip -brief link show up"])
        self.assertRegex(result.stdout, r"\Aenter\nlo .*\n\Z")
