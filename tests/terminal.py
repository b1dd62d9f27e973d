"""The command on a pseudo-terminal of its own, typed at as a person would."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios

from conftest import TIMEOUT, Command

UP, DOWN, LEFT, HOME, END, PAGE_UP, PAGE_DOWN = (f"\x1b[{code}" for code in ("A", "B", "D", "H", "F", "5~", "6~"))
CTRL_C, CTRL_D, CTRL_R = "\x03", "\x04", "\x12"
# The shell has pastes marked for as long as it reads an entry.
READING, RUNNING = "\x1b[?2004h", "\x1b[?2004l"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def plain(text):
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text).replace("\r\n", "\n")


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    """Without colours or a pager, unless `env` says otherwise."""

    def __init__(self, home, *arguments, env=None, columns=80, rows=24, **options):
        self.near, far = pty.openpty()
        self.resize(columns, rows)
        self.unread = b""
        usual = {"HOME": str(home), "TERM": "xterm", "NO_COLOR": "1", "TRINO_PAGER": "", "STRETTO_HISTORY_FILE": f"{home}/history"}
        options = {"stdin": far, "stdout": far, "stderr": far, "cwd": home} | options
        self.process = Command().start(*map(str, arguments), env=usual | (env or {}), start_new_session=True, preexec_fn=take_terminal, **options)
        os.close(far)

    def resize(self, columns, rows):
        fcntl.ioctl(self.near, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def receive(self):
        assert select.select([self.near], [], [], TIMEOUT)[0], self.unread
        try:
            part = os.read(self.near, 65536)
        except OSError:  # the far end has closed
            part = b""
        self.unread += part
        return part

    def expect(self, pattern):
        """What is shown up to the end of the next match."""
        while not (found := re.search(pattern.encode(), self.unread)):
            assert self.receive(), self.unread
        shown, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return shown.decode(errors="replace")

    def await_prompt(self):
        """What is shown before it."""
        shown = self.expect(re.escape(READING))
        self.prompt = plain(self.expect(r">(\x1b\[0m)? "))
        return shown.removesuffix(READING)

    def type(self, keys):
        os.write(self.near, keys.encode())

    def submit(self, keys):
        """What is shown while the keys are typed."""
        self.type(keys + "\r")
        return self.expect(re.escape(RUNNING))

    def run(self, keys):
        """What comes of the entry, without its timing."""
        self.submit(keys)
        shown = "\n".join(line.rsplit("\r")[-1] for line in plain(self.await_prompt()).split("\n"))
        return re.sub(r"(?m)^[\d.]+ (ms|s|min)\b.*\n", "", shown).removesuffix("\n")

    def finish(self):
        """The exit status, and the rest of what is shown."""
        while self.receive():
            pass
        return self.process.wait(TIMEOUT), plain(self.unread.decode(errors="replace"))

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.near)
