"""Makes the man pages, shell completions and systemd units of what the source says once.

    generator man COMMAND FOLDER [NAME=VALUE]...
    generator completions COMMAND FOLDER
    generator units FOLDER DROP-IN-FOLDER [NAME=VALUE]...

The names are the Makefile's: VERSION, and folders such as LIBDIR.
"""

import os
import sys
from pathlib import Path

import completions
import pages
import units
from command import Command


def write(folder: Path, files: dict[str, str], links: dict[str, str]) -> None:
    os.umask(0o022)
    for name in *files, *links:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # an older installation may have a link here
        if name in files:
            path.write_text(files[name], encoding="utf-8")
        else:
            path.symlink_to(links[name])


def values_of(settings: list[str]) -> dict[str, str]:
    return {name: value for name, _, value in (setting.partition("=") for setting in settings)}


match sys.argv[1:]:
    case "man", command, folder, *settings:
        write(Path(folder), *pages.make(Command(command), values_of(settings)))
    case "completions", command, folder:
        write(Path(folder), completions.make(Command(command)), {})
    case "units", folder, drop_in_folder, *settings:
        for name, text in units.make(values_of(settings)).items():
            write(Path(drop_in_folder if name.endswith(".conf") else folder), {name: text}, {})
    case _:
        sys.exit(__doc__)
