"""What Tab offers in bash, zsh and fish."""

import fcntl
import os
import pty
import re
import select
import struct
import termios

from support import BUILD, Case

COMPLETIONS = BUILD / "completions"
# Each of these has one completion.
TYPED = {
    "comptrace doc": "comptrace doctor",
    "comptrace help adv": "comptrace help advise",
    "comptrace report --group": "comptrace report --group-by",
    "comptrace report --format pp": "comptrace report --format pprof",
    "comptrace report --format=fo": "comptrace report --format=folded",
    "comptrace report --top 3 prof": "comptrace report --top 3 profile.json",
    "comptrace top --codec bz": "comptrace top --codec bzip2",
    "comptrace diff --judge ra": "comptrace diff --judge ratio",
    "comptrace advise --allow sna": "comptrace advise --allow snappy",
    "comptrace replay --with bro": "comptrace replay --with brotli",
    "comptrace run --mode cal": "comptrace run --mode calls",
    "comptrace run --codecs zstd,sna": "comptrace run --codecs zstd,snappy",
    "comptrace run -o prof": "comptrace run -o profile.json",
    "comptrace run --depth 9 -- bsdta": "comptrace run --depth 9 -- bsdtar",
    "comptrace run -- cat prof": "comptrace run -- cat profile.json",
    "comptrace save -o pro": "comptrace save -o programs",
    "comptrace ctl profile.json overh": "comptrace ctl profile.json overhead",
    f"comptrace attach {os.getpid()}": f"comptrace attach {os.getpid()}",
}


class Completions(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "profile.json").touch()
        (self.folder / "programs").mkdir()

    def type_into(self, shell, setup, lines=TYPED):
        """Presses Tab after each line, and has the shell echo what it then has."""
        terminal, inside = pty.openpty()
        self.addCleanup(os.close, terminal)
        fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.start("setsid", "--ctty", "--wait", *shell, stdin=inside, stdout=inside, stderr=inside, env={"HOME": str(self.folder), "TERM": "dumb"})
        os.close(inside)

        def read_until(pattern):
            text = ""
            while not (found := re.search(pattern, text)):
                self.assertTrue(select.select([terminal], [], [], 60)[0], text)
                text += os.read(terminal, 9999).decode()
            return found[1]

        os.write(terminal, f"{setup}; PS1=rea'dy>'\n".encode())
        read_until("(ready>)")
        completed = {}
        for line in lines:
            os.write(terminal, f"{line}\t\x01echo g''ot \x05 e''nd\n".encode())
            completed[line] = read_until(r"(?s)\ngot ([^\n]*) end.*ready>").rstrip("=/")
        os.write(terminal, b"exit\n")
        return completed

    def test_bash(self):
        for helpers in "true", ". /usr/share/bash-completion/bash_completion":
            self.assertEqual(self.type_into(["bash", "--norc"], f"{helpers}; . {COMPLETIONS}/comptrace"), TYPED)

    def test_zsh(self):
        self.assertEqual(self.type_into(["zsh", "-f"], f"bindkey -e; fpath+={COMPLETIONS}; autoload compinit; compinit -uD"), TYPED)

    def test_fish(self):
        script = f"function comptrace; end; source {COMPLETIONS}/comptrace.fish; for line in $argv; echo (complete -C $line | cut -f1); end"
        offers = self.call("fish", "-c", script, "--", *TYPED, env={"HOME": str(self.folder)})
        self.assertEqual(offers.stderr, "")
        self.assertEqual([line.rstrip("/") for line in offers.stdout.splitlines()], [line.split()[-1] for line in TYPED.values()])
