"""The fenced examples of README.md and docs/."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^ *```(\w*) *(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


@dataclass
class Example:
    place: str
    mark: str  # the word after the language
    text: str

    def on(self, server):
        """Its text, with `server` in place of one on the default port."""
        return re.sub(r"(?:127\.0\.0\.1|localhost)(:|\", port: )8080", rf"127.0.0.1\g<1>{server.port}", self.text)


def examples(*languages, page="*"):
    found = []
    for path in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = path.read_text() if path.match(page) else ""
        for fence in FENCE.finditer(text):
            if fence[1] in languages:
                line = text.count("\n", 0, fence.start()) + 1
                found.append(Example(f"{path.name}:{line}", fence[2], textwrap.dedent(fence[3])))
    return found
