"""What Trino 434 is known to refuse or get wrong, among the statements that fuzz-queries makes."""

from __future__ import annotations

import re

NO_VALUE = r"expected \[null, null\]"  # an error that TRY caught
# By a pattern in the description of a difference, which the statement follows.
KNOWN = {
    "lacks the function": r"^(?!FUNCTION_NOT_FOUND).*expected FUNCTION_NOT_FOUND",
    "takes too long": r"expected CLIENT_(TIMEOUT|FAILURE: TimeoutError)",
    "fails internally": r"expected (GENERIC_INTERNAL_ERROR|COMPILER_ERROR)",
    "refuses a correlated subquery": r"^rows, expected NOT_SUPPORTED: .*([cC]orrelated subquery|from outer scope not allowed)",
    "takes a row before IN to need several columns": r"^rows, expected TYPE_MISMATCH: .*same type: row.* vs row\(c\d+ row",
    "cannot order by a part that is null": r"^rows, expected NOT_SUPPORTED: (ARRAY|ROW) comparison not supported",
    "refuses a row pattern under WITH RECURSIVE": r"^rows, expected NESTED_ROW_PATTERN_RECOGNITION",
    "limits the states of reduce_agg": r"State type not supported for reduce_agg",
    "reads a frame's offset from another row": r"^row .*\b(ROWS|GROUPS) (BETWEEN [\w ]+ AND )?coalesce\(abs",
    "puts NaN within a RANGE that sorts it first": r"^row .*NULLS FIRST.* RANGE [\w ]*[\d.]+e0 ",
    "keeps duplicates in array_except of nothing": r"^row .*array_except\(.*ARRAY\[\] AS [^']*\)\)\) t\(",
    "loses values of the top n by a text": r"^row .*m(in|ax)_by\(a0, a1, a2",
    "overflows variances to NaN, not infinity": r'Infinity"\], expected \["NaN"\].*(var|stddev)',
    "has no correlation once a sum overflows": r"^row .*(corr|covar_\w+|regr_\w+)\(.*'(1e300|-?Infinity)'",
    "takes NaN for the epoch": r"^row \[null, null\].*from_unixtime\(.*'NaN'",
    "needs a zone's name in its case": NO_VALUE + r".*'utc'",
    "refuses to format nothing": NO_VALUE + r".*date_format\(.*'%'",
    "refuses a count beyond 32 bits": NO_VALUE + r".*(date_add|strr?pos)\(.*'-?\d{10,}' AS bigint",
    "refuses to round a number away": NO_VALUE + r".*round\(.*'-20'",
    "checks arguments in another order than nulls": r"^row \[null, true\], " + NO_VALUE + r".*(json_|regexp_).*CAST\(NULL",
    "checks a replacement only when it is needed": r"^row \[null, null\].*from_utf8\(.*'-\d+' AS bigint",
    "rounds a bucket beyond its bounds": r"width_bucket\(.*e\d\d",
    "wraps or saturates": r"^row \[null, null\].*(\(a0 [-+*/] a1\).*INTERVAL|CAST\(a0 AS bigint\).*AS real)",
    "prints more digits than are needed": r'expected \["[^"]*(9999|0000)\d*E',
    "does not check the length of a cast to varchar": r"expected SERIALIZATION_ERROR",
    "is a second off in the time of a timestamp before 1970": r"^row .*CAST\(a0 AS time\(.*TIMESTAMP '(0001|1582|1969)",
    "takes the offset of another hour on the day that clocks change": r"^row .*CAST\(a0 AS time\(\d+\) with.*'2021-(03-28|10-31)",
    "compares without the cast that would fail": r"^INVALID_CAST_ARGUMENT.*expected rows.*ARRAY\[a0 [<=]",
}


def excuse(fault: str, sql: str) -> str | None:
    """What Trino does, if the difference is a known one. A failure of Stretto's own is never excused."""
    if fault.startswith(("CLIENT_", "GENERIC_INTERNAL_ERROR")):
        return None
    return next((reason for reason, pattern in KNOWN.items() if re.search(pattern, f"{fault} {sql}", re.DOTALL)), None)
