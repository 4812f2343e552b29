"""What each finding says that its fix would save, beside what the fix does save."""

import json

from measure import BUILD, SCRATCH, call, row, table

TWINS = BUILD / "tests/programs/twins"


def once(name, kind):
    """Nanoseconds of the bare program, of its fixed twin, and that the findings name; and their sort."""
    call(BUILD / "comptrace", "run", "-o", SCRATCH / "twin.json", "--", TWINS, name)
    findings = [each for each in json.loads((SCRATCH / "twin.json").read_text())["findings"] if each["kind"] == kind]
    return (int(call(TWINS, name)), int(call(TWINS, name, "fixed")), sum(each["wasted_ns"] for each in findings),
            findings[0]["saving"] if findings else "missed")


def savings():
    table("Twin", "The fix saves", "The finding, over that", "As")
    for name, kind in map(str.split, call(TWINS).splitlines()):
        *times, sorts = zip(*(once(name, kind) for _ in range(11)))
        wasteful, fixed, claimed = map(min, times)  # the machine has slow spells
        row(name, f"{1 - fixed / wasteful:.0%}", f"{claimed / (wasteful - fixed):.2f}×", ", ".join(set(sorts)))
