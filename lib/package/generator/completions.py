"""Completions for bash, zsh and fish."""

import re
from dataclasses import dataclass
from shlex import quote

from command import Command, Flag, Subcommand

# By the word that the help has for a value.
KINDS = {"FILE": "file", "PROFILE": "file", "LIVE": "file", "OLD": "file", "DIR": "folder", "PID": "process",
         "PROGRAM": "program", "COMMAND": "command"}


@dataclass
class Choice:
    """What may be typed in one place: one of the words, or else something of that kind."""

    kind: str
    words: list[str]


@dataclass
class Grammar:
    subcommand: Subcommand
    flags: list[tuple[Flag, Choice | None]]
    operand: str  # its kind
    later_words: list[str]  # for the second operand


def grammar_of(command: Command, subcommand: Subcommand) -> Grammar:
    def choice(flag: Flag) -> Choice:
        return Choice(KINDS[flag.value], []) if flag.value in KINDS else Choice("", command.words_for(subcommand, flag))

    operands = re.sub(r"--?[a-z]+ [A-Z]+", "", subcommand.usage)
    kind = next(KINDS[word] for word in re.findall(r"[A-Z]+", operands) if word in KINDS)
    # The help of ctl lists what its NAME may be.
    names = re.findall(r"(?s)(?:Actions|Options): (.*?)(?=, and |\n  [A-Z])", "".join(subcommand.prose))
    flags = [(flag, choice(flag) if flag.value else None) for flag in subcommand.flags]
    return Grammar(subcommand, flags, kind, re.findall(r"\w+", " ".join(names)))


def short(meaning: str) -> str:
    return re.split(r"; |\. | \(default", meaning)[0]


BASH = r"""# Made of comptrace's own help.

_comptrace_offer() {
    case $1 in
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    process) mapfile -t COMPREPLY < <(cd /proc && compgen -G "$word*" -X '*[!0-9]*') ;;
    program | command) compopt -o default && mapfile -t COMPREPLY < <(compgen -c -- "$word") ;;
    *)
        # What stands before the last comma of a list stays.
        local last=${word##*,}
        mapfile -t COMPREPLY < <(compgen -P "${word%"$last"}" -W "$2" -- "$last")
        ;;
    esac
}

_comptrace() {
    local word=$2 previous=$3 flags operand later='' index operands=0
    local -A values
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $previous == help ]]; then
        _comptrace_offer words @FIRST@
        return
    fi
    case ${COMP_WORDS[1]} in
@CASES@
    *) return ;;
    esac

    # bash makes three words of --flag=value.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    for ((index = 2; index <= COMP_CWORD; index++)); do
        local this=${COMP_WORDS[index]} before=${COMP_WORDS[index - 1]}
        [[ $before != -- && ($this == [-=:]* || $before == [=:] || ${values[$before]-}) ]] && continue
        if [[ $operand == command ]] && ((index < COMP_CWORD)); then
            if declare -F _command_offset >/dev/null; then _command_offset "$index"; else compopt -o default; fi
            return
        fi
        ((++operands))
    done

    if [[ ${values[$previous]-} ]]; then
        _comptrace_offer "${values[$previous]%%:*}" "${values[$previous]#*:}"
    elif [[ $word == -* ]]; then
        _comptrace_offer words "$flags"
    elif [[ $later ]] && ((operands > 1)); then
        ((operands > 2)) || _comptrace_offer words "$later"
    else
        _comptrace_offer "$operand"
    fi
}

complete -F _comptrace comptrace
"""


def bash(grammars: list[Grammar]) -> str:
    cases = []
    for grammar in grammars:
        names = " ".join(name for flag, _ in grammar.flags for name in flag.names)
        values = " ".join(f"[{name}]={quote(choice.kind + ':' + ' '.join(choice.words))}"
                          for flag, choice in grammar.flags if choice for name in flag.names)
        cases.append(f"    {grammar.subcommand.name})\n        flags={quote(names)}\n        values=({values})\n"
                     f"        operand={grammar.operand} later={quote(' '.join(grammar.later_words))}\n        ;;")
    first = quote(" ".join([*(grammar.subcommand.name for grammar in grammars), "help", "--help", "--version"]))
    return BASH.replace("@FIRST@", first).replace("@CASES@", "\n".join(cases))


ZSH = """#compdef comptrace
# Made of comptrace's own help.

local -a subcommands=(
@FIRST@
)
if ((CURRENT == 2)) || [[ $CURRENT == 3 && $words[2] == help ]]; then
    _describe subcommand subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in
@CASES@
esac
"""
ZSH_ACTIONS = {"file": "_files", "folder": "_files -/", "process": "_pids", "program": "_command_names -e", "": " "}


def zsh(grammars: list[Grammar]) -> str:
    def specification(name: str, flag: Flag, choice: Choice | None) -> str:
        text = re.sub(r"[][\\:]", r"\\\g<0>", short(flag.meaning))
        if not choice:
            return f"*{name}[{text}]"
        action = f"_sequence compadd - {' '.join(choice.words)}" if choice.words else ZSH_ACTIONS[choice.kind]
        suffix = " -S ' '" if choice.words else ""
        return f"*{name}{'=' if name[1] == '-' else '+'}[{text}]:{flag.value.replace(':', ' ').lower()}:{action.replace('_sequence', '_sequence' + suffix)}"

    cases = []
    for grammar in grammars:
        specifications = [specification(name, flag, choice) for flag, choice in grammar.flags for name in flag.names]
        if grammar.operand == "command":
            specifications += ["(-)1:command:_command_names -e", "*::argument:_normal"]
        elif grammar.later_words:
            specifications += ["1:file:_files", f"2:name:({' '.join(grammar.later_words)})"]
        else:
            specifications += [f"*:{grammar.operand}:{ZSH_ACTIONS[grammar.operand]}"]
        cases.append(f"{grammar.subcommand.name})\n    _arguments -S \\\n" + " \\\n".join(f"        {quote(each)}" for each in specifications) + "\n    ;;")
    first = "\n".join("    " + quote(f"{each.subcommand.name}:{each.subcommand.purpose}") for each in grammars)
    return ZSH.replace("@FIRST@", first).replace("@CASES@", "\n".join(cases))


FISH = """# Made of comptrace's own help.

# Whether that subcommand's own flags and operands are being typed.
function __comptrace_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end

function __comptrace_command
    set -l words (commandline -opc)
    set -l command $words[(math (contains -i -- -- $words) + 1)..] (commandline -ct)
    complete -C "$command"
end

complete -c comptrace -f
complete -c comptrace -n 'contains -- -- (commandline -opc)' -a '(__comptrace_command)'
complete -c comptrace -n __fish_is_first_arg -l help -l version
"""
FISH_ARGUMENTS = {"file": "-F", "folder": "-f -a '(__fish_complete_directories)'", "process": "-f -a '(__fish_complete_pids)'",
                  "program": "-a '(__fish_complete_command)'", "command": "-a '(__fish_complete_command)'", "": "-f"}


def fish(grammars: list[Grammar]) -> str:
    lines = []
    for grammar in grammars:
        name = grammar.subcommand.name
        start = f"complete -c comptrace -n '__comptrace_in {name}'"
        lines += [f"\ncomplete -c comptrace -n '__fish_is_first_arg; or __comptrace_in help' -a {name} -d {quote(grammar.subcommand.purpose)}",
                  f"{start} {FISH_ARGUMENTS[grammar.operand]}"]
        if grammar.later_words:
            lines.append(f"{start} -n 'test (count (commandline -opc)) = 3' -a {quote(' '.join(grammar.later_words))}")
        for flag, choice in grammar.flags:
            names = " ".join(f"-l {each[2:]}" if each[1] == "-" else f"-s {each[1]}" for each in flag.names)
            value = "" if not choice else f" -x -a '(__fish_append , {' '.join(choice.words)})'" if choice.words else f" -r {FISH_ARGUMENTS[choice.kind]}"
            lines.append(f"{start} {names}{value} -d {quote(short(flag.meaning))}")
    return FISH + "\n".join(lines) + "\n"


def make(command: Command) -> dict[str, str]:
    grammars = [grammar_of(command, subcommand) for subcommand in command.subcommands]
    return {"comptrace": bash(grammars), "_comptrace": zsh(grammars), "comptrace.fish": fish(grammars)}
