"""Shortens a failing query by edits to its text; those that make no sense fail differently, and are dropped."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

TOKEN = re.compile(r"(?:U&)?'[^']*'|(?:(?:LEFT|RIGHT|FULL|CROSS) )?JOIN\b|(?:ORDER|GROUP) BY|DISTINCT FROM|[\w.]+|\S")
CLOSERS = {"(": ")", "[": "]", "CASE": "END"}
# A part that starts at such a word may be cut, up to the next word of its rank or a lower one.
RANKS = {"UNION": 0, "INTERSECT": 0, "EXCEPT": 0, "SELECT": 1, "FROM": 1, "WHERE": 1, "GROUP BY": 1, "HAVING": 1, "WINDOW": 1, "ORDER BY": 1}
RANKS |= {f"{kind}JOIN": 2 for kind in ("", "LEFT ", "RIGHT ", "FULL ", "CROSS ")} | {",": 2, "ON": 3, "THEN": 3, "ELSE": 3, "WHEN": 3, "AND": 4, "OR": 4}
Edit = tuple[int, int, str]  # a span, and its replacement


@dataclass
class Bracket:
    start: int  # with the name of its function
    inside: int
    closer: str
    words: list[tuple[str, int, int]] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    is_fixed: bool = False  # an order stays total


def cuts(sql: str, bracket: Bracket, end: int) -> Iterator[Edit]:
    words = [("(", bracket.inside, bracket.inside), *bracket.words]
    for index, (word, start, after) in enumerate(words):
        stop = next((at for later, at, _ in words[index + 1 :] if RANKS[later] <= RANKS.get(word, 4)), end)
        if word not in ("(", "SELECT", "FROM", "ON"):
            yield start, stop, " "
        if index + 1 < len(words) and words[index + 1][0] in (",", "AND", "OR"):
            yield after, words[index + 1][2], " "
        if word == "ON":
            yield after, stop, " true "
        bracket.parts.append(sql[after : words[index + 1][1] if index + 1 < len(words) else end].strip())


def edits(sql: str) -> Iterator[Edit]:
    stack, name_start = [Bracket(0, 0, "")], {}
    for token in TOKEN.finditer(sql):
        word, top = token[0], stack[-1]
        name_start[token.end()] = token.start() if word[0].isalpha() else token.end()
        if word in CLOSERS:
            stack.append(Bracket(name_start.get(token.start(), token.start()), token.end(), CLOSERS[word], is_fixed=top.is_fixed))
        elif word == top.closer:
            stack.pop()
            if stack[-1].is_fixed:
                continue
            yield from cuts(sql, top, token.start())
            inside = sql[top.inside : token.start()]
            if inside.startswith("SELECT"):
                yield 0, len(sql), inside
            columns = dict.fromkeys(re.findall(r"\bt\d+\.\w+", inside))
            for replacement in ["NULL", *list(columns)[:3], *top.parts[:4]]:
                yield top.start, token.end(), replacement
        elif word in RANKS and not top.is_fixed:
            top.words.append((word, token.start(), token.end()))
            top.is_fixed = word == "ORDER BY"
    yield from cuts(sql, stack[0], len(sql))


def reduce_query(sql: str, fails: Callable[[str], bool], seconds: float) -> str:
    """Tries the largest cuts first, until none helps or the time is up."""
    deadline = time.monotonic() + seconds
    useless: set[tuple[str, str]] = set()
    is_shorter = True
    while is_shorter:
        is_shorter = False
        for start, end, text in sorted(edits(sql), key=lambda edit: len(edit[2]) - edit[1] + edit[0]):
            if len(text) >= end - start or time.monotonic() > deadline:
                break
            if (key := (sql[max(start - 20, 0) : end], text)) in useless:
                continue
            if is_shorter := fails(candidate := sql[:start] + text + sql[end:]):
                sql = candidate
                break
            useless.add(key)
    return sql
