"""What Trino 434 is known to refuse or get wrong, among the statements that fuzz-queries makes."""

from __future__ import annotations

import re

from trino_wire import Answer

# By a pattern in the name and message of its error.
REFUSALS = {
    "takes too long": r"^CLIENT_TIMEOUT",
    "refuses a correlated subquery": r"correlated subquery is not supported|Correlated subquery|from outer scope not allowed",
    "takes a row before IN to need a subquery of several columns": r"must be of the same type: row.* vs row\(c\d+ row",
    "fails internally": r"^(GENERIC_INTERNAL_ERROR|COMPILER_ERROR)",
}


def excuse_for_query(sql: str, answer: Answer) -> str | None:
    error = f"{answer.get('error')}: {answer.get('message')}"
    return next((reason for reason, pattern in REFUSALS.items() if re.search(pattern, error)), None)


def excuse_for_call(name: str, sql: str, answer: Answer) -> str | None:
    if answer.get("error") == "FUNCTION_NOT_FOUND":
        return "lacks the function"
    return excuse_for_query(sql, answer)
