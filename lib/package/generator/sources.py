"""Passages of doc/ and of the header, as Markdown."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
# Fenced blocks are matched first, so that a comment in one is no heading.
HEADING = re.compile(r"(?ms)^```.*?^```$|^(#+) ([^\n]*)\n")


def read(path: str | Path) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


def section(path: str, anchor: str) -> str:
    """What is under that heading, with its subsections. The title has only the introduction."""
    text = read(path)
    headings = [match for match in HEADING.finditer(text) if match[1]]
    for index, heading in enumerate(headings):
        if re.sub(r"[^\w-]", "", heading[2].lower().replace(" ", "-")) == anchor:
            ends = (later.start() for later in headings[index + 1:] if not index or len(later[1]) <= len(heading[1]))
            return text[heading.end():next(ends, len(text))]
    sys.exit(f"A page in lib/package/man includes {path}#{anchor}, and there is no such heading.")


@dataclass
class Declaration:
    """A comment of the header, and the declarations under it."""

    comment: str
    code: str

    @property
    def prototypes(self) -> dict[str, str]:
        found = re.findall(r"COMPTRACE_API ([^;]*?(comptrace_\w+)\([^;]*;)", self.code)
        return {name: " ".join(prototype.split()).replace("* ", "*") for prototype, name in found}

    def declares(self, name: str) -> bool:
        return name in self.prototypes or bool(re.search(rf"(?m)^(#define |struct |enum |typedef .*[* ]){name}\b(?! \*)", self.code))


def without_marks(comment: str) -> str:
    return re.sub(r"(?m)^ *(/\*|\*/|\*) ?| \*/$", "", comment).strip()


def read_header() -> list[Declaration]:
    chunks = (re.fullmatch(r"(?s)(/\*.*?\*/)?(.*)", chunk) for chunk in read("include/comptrace.h").split("\n\n"))
    return [Declaration(without_marks(chunk[1] or ""), chunk[2].strip()) for chunk in chunks if chunk]


def as_markdown(comment: str) -> str:
    """A line such as "-EINVAL  why" or "Statistics:  which" becomes a definition, and an indented one stays code."""
    comment = re.sub(r"(?m)^(-E[A-Z]+|[A-Z][\w ]+:(?=  )) +(.*(?:\n {5}.*)*)",
                     lambda match: f"\n`{match[1].rstrip(':')}`\n: {' '.join(match[2].split())}\n", comment)
    return re.sub(r"(?m)^  - ", "- ", comment)


def described_type(declaration: Declaration) -> str:
    """The members' comments go under the code, which then fits a narrow terminal."""
    members = ""
    for line in re.finditer(r"(?m)^ +(?:/\* (.*) \*/\n +)?(\w[^=;\n]*?)(?: = .*?|;)(?: +/\* (.*) \*/)?$", declaration.code):
        if line[1] or line[3]:
            members += f"`{line[2]}`\n: {line[1] or line[3]}\n\n"
    code = re.sub(r"\n? +/\*.*\*/", "", declaration.code)
    return f"{as_markdown(declaration.comment)}\n\n```c\n{code}\n```\n\n{members}"
