"""The Markdown that the manual uses, as man(7) macros."""

import re
import textwrap

# With these it reads well in an ASCII terminal too.
CHARACTERS = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq", "~": r"\(ti", "^": r"\(ha",
              "…": "...", "µ": "u", "−": r"\-"}
BLOCK = re.compile(r"""(?mx)
    ^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```$
  | ^(?P<level>\#+)\ (?P<heading>.*)
  | (?P<indented>(?:^\ {4}.*\n)+)
  | (?P<table>(?:^\|.*\n)+)
  | ^(?P<bullet>-|\d+\.)\ (?P<item>.*(?:\n\ \ .*)*)
  | ^(?P<term>.+)\n:\ (?P<definition>.*(?:\n\ \ .*)*)
  | ^(?P<paragraph>.+(?:\n(?!-\ |```|\|).+)*)
""")
SPAN = re.compile(r"`([^`]+)`|\*\*(.+?)\*\*|\b((?:comptrace|lib)[\w-]*|[a-z][\w.]+)(?=\([1-8]\))|<([A-Z][A-Z_]*)>")


def escape(text: str) -> str:
    return "".join(CHARACTERS.get(c, c if c.isascii() else rf"\[u{ord(c):04X}]") for c in text)


def text_line(text: str) -> str:
    """Code and other pages' names are bold. <WORD> stands for something else, and is italic."""
    text = re.sub(r"(?<!!)\[([^\[\]]*)\]\([^)]*\)", r"\1", " ".join(text.split()))
    line, end = r"\&", 0
    for span in SPAN.finditer(text):
        inner = escape(span[span.lastindex or 0].replace("`", ""))
        inner = rf"\fI{inner}" if span[4] else r"\fB" + re.sub(r"<([A-Z][A-Z_]*)>", r"\\fI\1\\fB", inner)
        line += rf"{escape(text[end:span.start()])}{inner}\fR"
        end = span.end()
    return line + escape(text[end:]) + "\n"


def code(text: str, language: str) -> str:
    """The comment tells tests/manual how to run the example."""
    lines = "".join(rf"\&{escape(line)}" + "\n" for line in text.splitlines())
    return f'.PP\n.in +4n\n.\\" language: {language}\n.EX\n{lines}.EE\n.in\n'


def cells_of(row: str) -> list[str]:
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def table(text: str) -> str:
    """As a list, since most tables are too wide for a terminal."""
    headings, _, *rows = map(cells_of, text.splitlines())
    italic = [r"\fI" + escape(heading.replace("`", "")) + r"\fR" for heading in headings]
    page = f".TP\n{italic[0]}\n{italic[1]}\n" if len(headings) == 2 else f".PP\n{italic[0]}\n"
    for first, *others in rows:
        labels = [""] if len(headings) == 2 else [f"{heading}: " for heading in italic[1:]]
        page += f".TP\n{text_line(first)}" + ".br\n".join(label + text_line(cell) for label, cell in zip(labels, others) if cell)
    return page


def block(match: re.Match[str]) -> str:
    if match["fenced"]:
        return code(match["fenced"], match["language"])
    if match["heading"]:
        return f'{".SH" if match["level"] == "#" else ".SS"} "{escape(match["heading"].replace("`", ""))}"\n'
    if match["indented"]:
        return code(textwrap.dedent(match["indented"]), "")
    if match["table"]:
        return table(match["table"])
    if match["bullet"]:
        return (".IP \\(bu 3\n" if match["bullet"] == "-" else f".IP {match['bullet']} 3\n") + text_line(match["item"])
    if match["term"]:
        return f".TP\n{text_line(match['term'])}{text_line(match['definition'])}"
    return "" if match["paragraph"].startswith("![") else ".PP\n" + text_line(match["paragraph"])


def page(names: list[str], section: str, purpose: str, version: str, markdown: str) -> str:
    body = re.sub(r"(?m)^(\.S[HS] .*\n)\.PP\n", r"\1", "".join(map(block, BLOCK.finditer(markdown + "\n"))))
    return (f'.TH {escape(names[0].upper())} {section} "" "comptrace {version}" "comptrace Manual"\n'
            ".\\\" No hyphenation or justification, for old and new groff.\n.nr HY 0\n.ds AD l\n.nh\n.ad l\n"
            f".SH NAME\n{escape(', '.join(names))} \\- {escape(purpose)}\n{body}")
