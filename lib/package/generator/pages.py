"""The man pages. Each file of lib/package/man has the parts of a page that nothing else says.

Its sections start with "# ", and are put in the usual order. A subcommand's page gets its synopsis and
options from --help, and a function's its synopsis, description, result and errors from the header.
A line that starts with @ stands for other text:

    @include PATH#HEADING   that section of a Markdown file
    @include PATH           a C program
    @declaration NAME       a type or macro of the header
    @comment WORDS          the header's comment that starts so
    @help, @examples        the prose of the subcommand's --help, and its examples
    @subcommands, @functions, @options   their lists
"""

import re
import sys
import textwrap
from pathlib import Path

import roff
import sources
from command import Command, Flag, Subcommand

SOURCES = sources.ROOT / "lib/package/man"
SECTIONS = ("SYNOPSIS", "DESCRIPTION", "COMMANDS", "FINDINGS", "FUNCTIONS", "OPTIONS", "EXIT STATUS", "RETURN VALUE", "ERRORS",
            "ENVIRONMENT", "FILES", "EXAMPLES", "SEE ALSO")
HEADER = sources.read_header()
CODE_WIDTH = 68


def definition(term: str, text: str) -> str:
    return f"{term}\n: {text}\n\n"


def sentence(text: str) -> str:
    return text[0].upper() + text[1:].removesuffix(".") + "."


def with_placeholders(text: str) -> str:
    return re.sub(r"[A-Z]{2,}|\bN\b", r"<\g<0>>", text)


def declaration_of(name: str) -> sources.Declaration:
    for declaration in HEADER:
        if declaration.declares(name):
            return declaration
    sys.exit(f"comptrace.h does not declare {name}.")


def title_of(source: Path) -> tuple[list[str], str]:
    """From a first line such as "a, b - what they do"."""
    names, _, purpose = sources.read(source).partition("\n")[0].partition(" - ")
    return names.split(", "), purpose


def folded(prototype: str) -> str:
    unbroken = re.sub(r"(?<!,) ", "\0", prototype)
    return textwrap.fill(unbroken, CODE_WIDTH, subsequent_indent=" " * 8, break_long_words=False).replace("\0", " ")


def subcommand_parts(subcommand: Subcommand) -> str:
    flags = "".join(definition(", ".join(f"`{name}`" for name in flag.names) + f" {with_placeholders(flag.value)}", flag.meaning)
                    for flag in subcommand.flags)
    operands = with_placeholders(subcommand.usage.split(" ", 2)[2])
    return f"# SYNOPSIS\n`comptrace {subcommand.name}` {operands}\n\n# OPTIONS\n{flags}# SEE ALSO\ncomptrace(1),\n"


def function_parts(names: list[str]) -> str:
    prototypes = {name: declaration_of(name).prototypes[name] for name in names}
    synopsis = "\n".join(map(folded, prototypes.values()))
    parts = f"# SYNOPSIS\n```c\n#include <comptrace.h>\n\n{synopsis}\n```\n\nLink with `pkg-config --libs comptrace`.\n"
    comments = dict.fromkeys(declaration_of(name).comment for name in names)
    for comment in comments:
        owners = " and ".join(f"`{name}`()" for name in names if declaration_of(name).comment == comment)
        parts += f"# DESCRIPTION\n## {owners}\n" if len(comments) > 1 else ""
        for paragraph in comment.split("\n\n"):
            if paragraph.startswith("Returns "):
                parts += f"# RETURN VALUE\n{owners} {'return' if ' ' in owners else 'returns'}{paragraph.removeprefix('Returns')}\n"
            else:
                parts += f"# {'ERRORS' if paragraph.startswith('-E') else 'DESCRIPTION'}\n{sources.as_markdown(paragraph)}\n"
    for name, prototype in prototypes.items():
        if prototype.startswith("int "):
            parts += f"# RETURN VALUE\n`{name}`() returns 0, or a negative errno value. It leaves `errno` alone.\n"
        elif prototype.startswith("void "):
            parts += f"# RETURN VALUE\n`{name}`() returns nothing.\n"
    return parts + ("" if "# ERRORS" in parts else "# ERRORS\nNone is reported.\n") + "# SEE ALSO\nlibcomptrace(3),\n"


def option_list(command: Command) -> str:
    """doc/options.md says what each is for, and the command what it takes."""
    def allowed_and_default(flag: Flag) -> list[str]:
        text, _, default = flag.meaning.rpartition(" (default: ")
        return [text.partition(": ")[2] or "a path", default.removesuffix(")")]

    rows = map(roff.cells_of, re.findall(r"(?m)^\| `.*", sources.section("doc/options.md", "the-options")))
    meanings = {"--" + row[0].strip("`"): row[-1] for row in rows}
    run = next(subcommand for subcommand in command.subcommands if subcommand.name == "run")
    under_run = {flag.names[-1]: allowed_and_default(flag)[1] for flag in run.flags}
    text = ""
    for option in command.options:
        name = option.names[-1]
        allowed, default = allowed_and_default(option)
        default += "" if under_run[name] == default else f"; {under_run[name]} under `run` and `attach`"
        text += definition(f"`COMPTRACE_{name[2:].upper()}`, `{name}`", f"{meanings[name]} **Takes** {allowed}. **Default:** {default}.")
    return text


def help_prose(subcommand: Subcommand) -> str:
    return "\n\n".join(f"```\n{paragraph}\n```" if "\n  " in paragraph else paragraph for paragraph in subcommand.prose)


def included(reference: str) -> str:
    path, _, anchor = reference.partition("#")
    if not anchor:
        return f"```c\n{sources.read(path)}```"
    # The page has a synopsis of its own, and these headings are subsections in it.
    text = re.sub(r"(?m)^    comptrace \w+ \[.*\n", "", sources.section(path, anchor))
    return text.replace("](#", f"]({Path(path).name}#")


def expand(text: str, command: Command, subcommand: Subcommand | None) -> str:
    def replacement(line: re.Match[str]) -> str:
        match line[1], line[2]:
            case "include", reference:
                return included(reference)
            case "declaration", name:
                return sources.described_type(declaration_of(name))
            case "comment", start:
                return sources.as_markdown(next(each.comment[each.comment.index(start):] for each in HEADER if start in each.comment))
            case "help", _ if subcommand:
                return help_prose(subcommand)
            case "examples", _ if subcommand:
                return f"```sh\n{subcommand.examples}```"
            case "subcommands", _:
                return "".join(definition(f"comptrace-{each.name}(1)", sentence(each.purpose)) for each in command.subcommands)
            case "functions", _:
                order = [name for each in HEADER for name in each.prototypes]
                titles = sorted(map(title_of, SOURCES.glob("comptrace_*.3.md")), key=lambda title: order.index(title[0][0]))
                return "".join(definition(", ".join(f"{name}(3)" for name in names), sentence(purpose)) for names, purpose in titles)
            case "options", _:
                return option_list(command)
        sys.exit(f"A page in lib/package/man has the unknown line {line[0]}")

    return re.sub(r"(?m)^@(\w+) ?(.*)", lambda line: f"\n{replacement(line)}\n", text)


def in_order(text: str) -> str:
    """Joins the sections of one name."""
    headings = [match for match in sources.HEADING.finditer(text) if match[1] == "#"]
    sections = dict.fromkeys(SECTIONS, "")
    for heading, end in zip(headings, [*(later.start() for later in headings[1:]), len(text)]):
        body = text[heading.end():end].strip("\n")
        sections[heading[2]] += body + ("\n" if body.endswith(",") else "\n\n")
    return "".join(f"# {name}\n{body}" for name, body in sections.items() if body)


def further_reading(text: str) -> str:
    pages = sorted({*re.findall(r"(?:@include doc/|\]\()([\w-]+\.md)", text)})
    return f"In `DOCDIR/doc`: {', '.join(pages)}.\n" if pages else ""


def make(command: Command, values: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the pages, and the links to them."""
    subcommands = {f"comptrace-{each.name}.1": each for each in command.subcommands}
    files: dict[str, str] = {}
    links: dict[str, str] = {}
    for name in sorted({*subcommands, *(source.stem for source in SOURCES.glob("*.[1-8].md"))}):
        source, section, subcommand = SOURCES / f"{name}.md", name[-1], subcommands.get(name)
        if not source.exists():
            sys.exit(f"The new subcommand needs {source}.")
        names, purpose = ([name[:-2]], subcommand.purpose) if subcommand else title_of(source)
        derived = subcommand_parts(subcommand) if subcommand else function_parts(names) if name.startswith("comptrace_") else ""
        own = sources.read(source) if subcommand else sources.read(source).partition("\n")[2]
        text = in_order(derived + expand(own, command, subcommand))
        text = re.sub(r"\b[A-Z]+DIR\b", lambda word: values.get(word[0], word[0]), text + further_reading(own + text))
        files[f"man{section}/{name}"] = roff.page(names, section, purpose, values["VERSION"], text)
        links |= {f"man{section}/{other}.{section}": name for other in names[1:]}
    return files, links
