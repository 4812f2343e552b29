"""What the built command says of itself: its subcommands, their flags, and the words that these take."""

import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass

FLAG = re.compile(r"^  (-[\w-]+(?:, -[\w-]+)?)(?: ([A-Z][A-Z:=\[\]]*)(?= |$))? *(.*\n(?: {4}.*\n)*)", re.M)


@dataclass
class Flag:
    names: list[str]
    value: str  # such as FILE, or empty for a switch
    meaning: str


@dataclass
class Subcommand:
    name: str
    purpose: str
    usage: str
    flags: list[Flag]
    prose: list[str]  # the other paragraphs of its help
    examples: str


def flags_in(text: str) -> list[Flag]:
    return [Flag(names.split(", "), value, " ".join(meaning.split())) for names, value, meaning in FLAG.findall(text)]


class Command:
    def __init__(self, path: str) -> None:
        self.path = path
        listed = re.findall(r"(?m)^  (?!comptrace )([a-z-]+) +(.*)", self.says("--help"))
        self.subcommands = [self.read_help(name, purpose) for name, purpose in listed]
        self.options = flags_in(self.says("help", "options"))

    def says(self, *words: str) -> str:
        return subprocess.run([self.path, *words], stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout

    def read_help(self, name: str, purpose: str) -> Subcommand:
        parts = re.fullmatch(r"(?s)Usage: (.*?)\n(.*\n)Examples?:\n(.*)", self.says(name, "--help"))
        if not parts:
            sys.exit(f"`comptrace {name} --help` must start with Usage: and end with Examples:")
        usage, body, examples = parts.groups()
        prose = re.split(r"\n\n+", FLAG.sub("", body).strip())
        flags = [*flags_in(body), Flag(["-h", "--help"], "", "print a short help, and exit")]
        return Subcommand(name, purpose, usage, flags, prose, textwrap.dedent(examples))

    def words_for(self, subcommand: Subcommand, flag: Flag) -> list[str]:
        """The refusal of a wrong word lists the right ones. If it is taken, --help ends the command."""
        asked = [self.path, subcommand.name, flag.names[-1], "?", "--help"]
        if flag.names == ["--codec"]:  # it takes any name, since a program may have codecs of its own
            asked[1:3] = "replay", "--with"
        expected = subprocess.run(asked, capture_output=True, encoding="utf-8").stderr.partition("; expected ")[2]
        expected = re.sub(r"or a list from |some of |^.*CODEC.*, with |, with commas between|:[A-Z]+", "", expected)
        words = re.split(r",? (?:or|and) |, ", expected.strip())
        return list(dict.fromkeys(words)) if all(re.fullmatch(r"[a-z0-9_-]+", word) for word in words) else []
