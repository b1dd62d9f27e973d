"""CSV and JSON files: as people save them, cut into parts anywhere, damaged, and written."""

import csv
import gzip
import io
import json
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest


@pytest.fixture
def files(command, tmp_path):
    class Files:
        def table(self, content, options="", name="t.csv"):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
            return f"read_{'json' if '.json' in name else 'csv'}('{tmp_path / name}'{options and ', '}{options})"

        def records(self, *arguments, **options):
            text = command.output("--format", "json", f"SELECT * FROM {self.table(*arguments, **options)}")
            return [json.loads(line) for line in text.split("\n")[:-1]]

        def rows(self, *arguments, **options):
            return [list(record.values()) for record in self.records(*arguments, **options)]

        def types(self, *arguments, **options):
            table = self.table(*arguments, **options)
            names = self.records(*arguments, **options)[0]
            return command.rows(f"SELECT {', '.join(f'typeof({name})' for name in names)} FROM {table} LIMIT 1")[0]

        def error(self, *arguments, **options):
            return command.error(f"SELECT * FROM {self.table(*arguments, **options)}")

    return Files()


CLEAN = 'id,name,price,day\n1,Zoë,1234.50,2024-01-15\n2,"Bo, ""B""",-0.25,2024-02-01\n3,,,\n'
RECORDS = [
    {"id": 1, "name": "Zoë", "price": "1234.50", "day": "2024-01-15"},
    {"id": 2, "name": 'Bo, "B"', "price": "-0.25", "day": "2024-02-01"},
    {"id": 3, "name": None, "price": None, "day": None},
]
SEMICOLONS = 'id;name;price;day\n1;Zoë;1.234,50;15.01.2024\n2;"Bo, ""B""";-0,25;01.02.2024\n3;;;\n'
SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN[:-1],
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "gzip members": gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()) + bytes(5),
    "blank rows": "\n" + CLEAN.replace("\n2", "\n\n,,,\n  \n2") + ",,,\n\n",
    "title": "Prices\n\n" + CLEAN,
    "padded notes": "Prices,,,\nExported:,2024-03-01,,\n" + CLEAN,
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "tabs": 'ID\tName\tPRICE\tday\n1\tZoë\t1,234.50\t1/15/2024\n2\tBo, "B"\t-0.25\t2/1/2024\n3\t\t\t\n',
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below": CLEAN.replace("\n", ",\n").replace("day,", "day"),
    "spaces": ' id , name,price,day\n 1, Zoë , 1234.50, 15 Jan 2024\n2, "Bo, ""B""" ,-0.25,"February 1, 2024"\n3, , ,\n',
    "backslashes": CLEAN.replace('""B""', '\\"B\\"'),
    "R": CLEAN.replace("Zoë", '"Zoë"').replace("3,,,", "3,NA,NA,NA"),
    "SQL Server": CLEAN.replace("3,,,", "3,NULL,NULL,NULL"),
    "MySQL": CLEAN.replace("3,,,", r"3,\N,\N,\N"),
    "joined": CLEAN.replace("\n2", "\nid,name,price,day\r\n2").replace("\n3", "\n\ufeffid,name,price,day\n3"),
    "day first": CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-02-01", "01/02/2024"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(files, name):
    assert files.records(SAVED[name]) == RECORDS


def test_types_lose_nothing(files):
    columns = {
        "varchar": [
            ("007", "7"),
            ("+15551234", "1"),
            ("1" * 39, "1"),
            ("12E3", "7E1"),
            ("1.2.3", "1"),
            ("10.100.200.250", "10.100.200.251"),
        ],
        "bigint": [("-9223372036854775808", "9223372036854775807")],
        "decimal(38,0)": [("9223372036854775808", "1")],
        "decimal(18,3)": [("1.5", "0.125")],
        "decimal(38,20)": [("0.12345678901234567891", "1")],
        "double": [("0.30000000000000004", "1.5"), ("1e-3", "NaN")],
        "boolean": [("TRUE", "false")],
        "time(6)": [("10:30:00", "1:02:03 PM")],
        "timestamp(9)": [("2024-01-01", "2024-01-01T10:00:00.123456789")],
        "timestamp(6) with time zone": [("2024-01-01T10:00:00Z", "2024-01-01 10:00:00+05:30")],
    }
    pairs = [pair for values in columns.values() for pair in values]
    text = "\n".join(",".join(row) for row in [[f"c{i}" for i in range(len(pairs))], *zip(*pairs, strict=True)])
    assert files.types(text) == [name for name, values in columns.items() for _ in values]
    first, second = files.rows(text)
    assert first[:10] == [*(pair[0] for pair in pairs[:6]), -(2**63), str(2**63), "1.500", "0.12345678901234567891"]
    assert first[10] == 0.30000000000000004
    assert second[-3:] == ["13:02:03.000000", "2024-01-01 10:00:00.123456789", "2024-01-01 10:00:00.000000 +05:30"]


def test_headers(files):
    assert files.records("a,A,,a_1\n1,2,3,4\n") == [{"a": 1, "a_1_1": 2, "column2": 3, "a_1": 4}]
    assert files.records("1,x\n2,y\n") == [{"column0": 1, "column1": "x"}, {"column0": 2, "column1": "y"}]
    assert files.records("land,2023,2024\nx,1,2\n") == [{"land": "x", "2023": 1, "2024": 2}]
    assert files.rows("tags\na;b;c\nd;e;f\n") == [["a;b;c"], ["d;e;f"]]
    assert files.rows("a,b\n1,2\n3,NA\n", "skip => 1, header => false, null => 'NA', escape => '\\'") == [[1, 2], [3, None]]
    assert files.records(",a\n0,x\n1,y\n")[0] == {"column0": 0, "a": "x"}
    assert files.rows("x,,\n,y,\np,q,r\ns,t,u\n", "skip => 0") == [[None, "y", None], ["p", "q", "r"], ["s", "t", "u"]]
    assert files.rows("x,,\np,q,r\n", "header => false") == [["x", None, None], ["p", "q", "r"]]
    assert files.records(",0,1\n0,5,6\n") == [{"column0": 0, "0": 5, "1": 6}]
    assert files.records("k,01,02\nx,15,16\n") == [{"k": "x", "01": 15, "02": 16}]


def test_a_first_row_of_data_is_no_header(files):
    assert files.rows("1\t\\N\tx\n2\t5\t\\N\n") == [[1, None, "x"], [2, 5, None]]
    assert files.rows("1,?\n2,5\n", "null => '?'") == [[1, None], [2, 5]]
    assert files.rows("1,n/a\n2,5\n") == [[1, "n/a"], [2, "5"]]
    assert files.rows("01234,x\n90210,y\n") == [["01234", "x"], ["90210", "y"]]


def test_words_for_null_stay_text_unless_the_file_proves_them(files):
    assert files.rows("land,n\nNA,NA\nZA,1\n") == [["NA", None], ["ZA", 1]]
    assert files.rows('a,b,c\nNULL,"NA",NA\nx,1,NA\n') == [["NULL", "NA", "NA"], ["x", "1", "NA"]]
    assert files.rows('a\n"NA"\nNA\n') == [["NA"], [None]]
    for options in ("null => ''", "all_varchar => true", "types => 'a varchar'"):
        assert files.rows("a\n1\nNA\n", options) == [["1"], ["NA"]]


def test_formats_of_dates(files):
    twelve_hours = "timestamp_format => '%m/%d/%Y %I:%M:%S.%f %p'"
    assert files.rows("a\n01/13/2024 01:05:06.250 PM\n", twelve_hours) == [["2024-01-13 13:05:06.250000"]]
    assert "two digits" in files.error("a\n01/02/24\n", "date_format => '%d/%m/%Y'")
    assert "cannot have %Z" in files.error("a\n1\n", "timestamp_format => '%F %T %Z'")
    assert files.rows("a,b\n1.2.24,10-11-12\n") == [["1.2.24", "10-11-12"]]


def test_totals_are_found_at_the_end_of_a_large_file(files):
    assert "line 200002: the last row may hold totals" in files.error("a,b\n" + "item,1\n" * 200_000 + "Total,200000\n")


def test_long_quoted_lines_between_tabs(files):
    text = "x" * 100 + "\n" + "y" * 1900
    assert files.rows("a\tb\n" + f'1\t"{text}"\n' * 40) == [[1, text]] * 40


@pytest.mark.parametrize(
    ("content", "line", "hint", "options", "rows"),
    [
        ("d\n01/01/2024\n01/02/2024\n", 3, "date_format", "date_format => '%d/%m/%Y'", [["2024-01-01"], ["2024-02-01"]]),
        ('a,b\n"1,234",x\n', 2, "decimal_separator", "decimal_separator => '.'", [[1234, "x"]]),
        ("a;b\n1.234;x\n", 2, "decimal_separator", "decimal_separator => ','", [[1234, "x"]]),
        (b"a\nx\n\xe9\n", 3, "encoding", "encoding => 'latin-1'", [["x"], ["é"]]),
        ("a,b\n1,2\r\n3\n", 3, "null_padding", "null_padding => true", [[1, 2], [3, None]]),
        ("a,b\nx,y,z\np,q,r\n", 2, "columns", "columns => 'a char, b char, c char', null_padding => true", [[*"xyz"], [*"pqr"]]),
        ('a,b\n1,"x\n', 2, "quote", "quote => ''", [[1, '"x']]),
        ('a,b\n1,"x"y\n', 2, "quote", "quote => ''", [[1, '"x"y']]),
        ("d\n1/13/24\n", 2, "date_format", "date_format => '%m/%d/%y'", [["2024-01-13"]]),
        ("d\n15-Jan-24 9:30\n", 2, "timestamp_format", "timestamp_format => '%d-%b-%y %H:%M'", [["2024-01-15 09:30:00.000000"]]),
        ("Staff,,\nname,city,job\nx,y,z\n", 2, "skip", "skip => 1", [[*"xyz"]]),
        ("a,b\n1,2\n\nExported today\n", 4, "skip_footer", "skip_footer => 1", [[1, 2]]),
        ("a,b\n1,2\nGrand Total:,2\n,\n", 3, "skip_footer", "skip_footer => 2", [[1, 2]]),
        ("a,b\nused,2\ntotal,8\n", 3, "skip_footer", "skip_footer => 0", [["used", 2], ["total", 8]]),
        ("a\n1\n1.5\n", 3, "sample_size", "types => 'a double'", [[1], [1.5]]),
        ("a\n1\n007\n", 3, "sample_size", "all_varchar => true", [["1"], ["007"]]),
        ("a\n1.5\n1.25\n", 3, "sample_size", "types => MAP(ARRAY['A'], ARRAY['decimal(4, 2)'])", [["1.50"], ["1.25"]]),
        ("a\n1e-3\n9007199254740993\n", 3, "sample_size", "types => 'a varchar'", [["1e-3"], ["9007199254740993"]]),
        ("a\n1\nNA\n", 3, "sample_size", "nullstr => ARRAY['-', 'NA']", [[1], [None]]),
    ],
)
def test_what_cannot_be_known_names_the_line_and_the_option(files, content, line, hint, options, rows):
    message = files.error(content, "sample_size => 1" if hint == "sample_size" else "")
    assert f"t.csv, line {line}: " in message
    assert hint in message
    assert files.rows(content, options) == rows


@pytest.mark.parametrize("bad", [b"\x80", b"\xc0\xaf", b"\xe2\x82", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"])
def test_bytes_that_are_not_utf8_are_found_anywhere(files, bad):
    lines = [("é€😀" * (n % 7) + "x").encode() for n in range(200)]
    line = random.Random(bad).randrange(1, 200)
    lines[line] += bad
    assert f"line {line + 1}: byte 0x{bad[0]:02X}" in files.error(b"\n".join(lines))


def test_doubles_are_the_nearest(files):
    rng = random.Random(3)
    numbers = [rng.uniform(-1, 1) * 10 ** rng.randint(-8, 17) for _ in range(5000)]
    assert files.rows("a,b\n" + "".join(f"{x!r},{x:.17g}\n" for x in numbers)) == [[x, x] for x in numbers]


def test_the_sample_reaches_the_end_of_a_large_file(files, command):
    table = files.table("a\n" + "1234567\n" * 200_000 + "0.5\n")
    assert command.rows(f"SELECT count(*), min(a) FROM {table}") == [[200_001, "0.5"]]


def test_the_files_of_a_folder_share_types(files, command, tmp_path):
    for i, text in enumerate(["a,b,c,d\n007,1,,\n", "A,b,c,d\n7,1.5,2024-01-01,\n", "a,b,c,d\n", ""]):
        files.table(text, name=f"c/{i}.csv")
    assert command.rows(f"SELECT *, typeof(d) FROM '{tmp_path}/c' ORDER BY a") == [
        ["007", "1.0", None, None, "varchar"],
        ["7", "1.5", "2024-01-01", None, "varchar"],
    ]
    for i, text in enumerate(['{"r":{"a":1},"x":[]}', '{"r":{"b":"z","a":0.5},"x":[true]}', "[]"]):
        files.table(text, name=f"j/{i}.json")
    assert command.rows(f"SELECT r.a, r.b, x FROM '{tmp_path}/j' ORDER BY 1") == [["0.5", "z", [True]], ["1.0", None, []]]


@pytest.mark.parametrize(
    ("texts", "option", "value", "rows"),
    [
        (["1,x\n2,y\n", ",z\n4,w\n"], "header", "false", [[1, "x"], [2, "y"], [4, "w"], [None, "z"]]),
        (["id,2024\n1,2\n", "id,2024\n"], "header", "true", [[1, 2]]),
        (["a\tb\n1,5\tx\n", "a\tb\n1.500\ty\n"], "decimal_separator", "','", [["1.5", "x"], ["1500.0", "y"]]),
        (["a,b\n1,NA\n2,3\n", "a,b\n3,NA\n"], "null", "'NA'", [[1, None], [2, 3], [3, None]]),
    ],
)
def test_the_files_of_a_folder_are_not_guessed_apart(files, command, tmp_path, texts, option, value, rows):
    for i, text in enumerate([*texts, ""]):
        files.table(text, name=f"c/{i}.csv")
    message = command.error(f"SELECT * FROM '{tmp_path}/c'")
    assert "0.csv" in message and "1.csv" in message and f"Set {option}" in message
    assert command.rows(f"SELECT * FROM read_csv('{tmp_path}/c', {option} => {value}) ORDER BY 1") == rows


def random_rows(rng, count):
    pieces = ["x", "é", " ", ",", ";", "\t", "\n", "\r\n", '"', "\\", "\n7,fake,1.00,2020-01-01\n", '}\n{"n":1}', "},{", "[", "long" * 9]
    pieces = rng.sample(pieces, rng.randint(1, len(pieces)))
    return [
        [
            n,
            "".join(rng.choices(pieces, k=rng.randint(0, 5))) + "s",
            rng.choice([None, str(Decimal(rng.randrange(-(10 ** rng.randint(1, 20)), 10**9)).scaleb(-2))]),
            rng.choice([None, str(date(1900, 1, 1) + timedelta(rng.randrange(80000)))]),
        ]
        for n in range(count)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_csv_in_any_dialect_is_cut_anywhere(files, seed):
    rng = random.Random(seed)
    rows, out = random_rows(rng, 3000), io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(out, delimiter=rng.choice(",;\t|"), quoting=quoting).writerows([["n", "s", "p", "d"], *rows])
    assert sorted(files.rows(out.getvalue(), f"split_size => {rng.randint(500, 9000)}, trim => false")) == rows


def test_parts_that_start_inside_quotes(files):
    inside = "".join(f"{n},fake\n" for n in range(9000))
    assert sorted(files.rows(f'a,b\n1,"{inside}"\n2,x\n', "split_size => 3000")) == [[1, inside], [2, "x"]]
    # Read from inside a quote, this is CSV too.
    assert files.rows("a,b\n" + '"\n","\n"\n' * 9000, "split_size => 7001") == [["\n", "\n"]] * 9000
    assert "line 2: a row is longer than 999" in files.error(f'a,b\n1,"{inside}"\n', "max_line_size => 999")


@pytest.mark.parametrize("seed", range(8))
def test_json_in_any_layout_is_cut_anywhere(files, seed):
    rng = random.Random(seed)
    rows = [[n, s, [[[s], n]] * (n % 3), d] for n, s, _, d in random_rows(rng, 1000)]
    records = [{"n": n, "s": s, "x": [{"k": k, "v": v} for k, v in x], "d": d} for n, s, x, d in rows]
    records[1:] = [
        dict(rng.sample([item for item in record.items() if item[1] is not None], 3 + bool(record["d"]))) for record in records[1:]
    ]
    style = {"indent": [None, 0][seed % 2], "ensure_ascii": rng.random() < 0.5}
    text = (
        json.dumps(records, **style)
        if seed < 4
        else "".join(json.dumps(r, **style) + rng.choice(["\n", "\r\n", "", "\n" * 70]) for r in records)
    )
    assert sorted(files.rows(text, f"split_size => {rng.randint(20, 3000)}", name="t.json")) == rows


def test_json_escapes_fall_anywhere(files):
    rng = random.Random(5)
    texts = ["".join(rng.choices('ab\\"/\né😀u', [rng.randint(0, 30), *[1] * 8], k=rng.randint(0, 90))) for _ in range(2000)]
    assert files.rows("\n".join(json.dumps({"s": text}) for text in texts), name="t.json") == [[text] for text in texts]


def test_json_types(files):
    text = """{"a":1,"b":{"c":[1.5],"d":"2024-01-01"},"m":{"17":1},"mixed":1,"any":[1],"big":12345678901234567890,"s":"007"}
              {"A":2,"b":{"e":null},"m":{"18":2},"mixed":"x","any":{"z": 0.10, "y": " "}}"""
    assert files.types(text, name="t.json") == [
        *("bigint", "row(c array(decimal(18,1)), d date, e varchar)", "map(varchar, bigint)", "varchar", "json", "decimal(38,0)", "varchar")
    ]
    assert files.rows(text, name="t.json")[1] == [2, [None, None, None], {"18": 2}, "x", '{"z":0.10,"y":" "}', None, None]
    assert files.records("[1, 2]\n[]\n", name="t.json") == [{"json": [1, 2]}, {"json": []}]
    assert files.records('["a", null, "b\\n"]', name="t.json") == [{"json": "a"}, {"json": None}, {"json": "b\n"}]
    assert files.rows(text, "columns => 'b row(d varchar), a integer'", name="t.json") == [[["2024-01-01"], 1], [[None], 2]]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"new":1}', "the key 'new' was not in the sample"),
        ('{"r":{"new":1}}', "the key 'new' was not in the sample"),
        ('{"a":1.5}', "'1.5' does not fit bigint"),
        ('{"r":[1]}', "'[1]' does not fit row(b bigint)"),
        ('{"a":1,"a":2}', "the key 'a' twice"),
        ('{"a":1,}', "'}' is not valid JSON: the comma before it must go"),
        ('{"a":NaN}', "'NaN}' is not valid JSON: NaN and the infinities must be in quotes"),
        ('{"r":{"b":None}}', "not as Python does"),
        ("{'a':1}", "need double quotes"),
        ("// note", "comments are not allowed"),
        (',{"a":1}', "commas between them only inside"),
        ('{"a":', "the file ends inside this record"),
        ("7", "not an object"),
    ],
)
def test_json_after_the_sample_is_never_dropped(files, second, message):
    error = files.error('{"a":1,"r":{"b":1}}\n' + second, "sample_size => 1", name="t.json")
    assert "t.json, line 2: " in error
    assert message in error


def test_damaged_files_end_in_rows_or_an_error(files, command):
    assert "cut short" in files.error(gzip.compress(CLEAN.encode())[:-3])
    assert "never closed" in files.error('[{"a":1},', name="t.json")
    assert "line 3: what starts with ']' is not valid JSON: the comma" in files.error('[\n{"a":1},\n]', name="t.json")
    assert "line 3: what starts with 'NaN'" in files.error('[{\n"a":[1,\nNaN\n]}]', name="t.json")
    rng = random.Random(1)
    for name, whole in [("t.csv", SEMICOLONS), ("t.json", json.dumps([{"r": RECORDS}] * 2))] * 20:
        content = bytearray(whole.encode())
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice(b'"\\\r\n,;{}[]\0\xff0')
        done = command.run(f"SELECT * FROM {files.table(content, 'split_size => 16', name=name)}")
        assert done.returncode == 0 or (done.returncode == 1 and name in done.stderr), content


def test_csv_holds_nested_values_as_json(command, tmp_path):
    command.output(f"COPY (VALUES (ARRAY['a', NULL], 'NA', NULL)) TO '{tmp_path}/t.csv' WITH (header = false, null = 'NA', sep = ';')")
    assert (tmp_path / "t.csv").read_text() == '"[""a"",null]";"NA";NA\n'


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.jsonl", "t.jsonl.zst"])
def test_what_is_written_reads_back(command, tmp_path, name):
    nested = ", ARRAY[CAST(ROW(n, s) AS row(a bigint, b varchar))] r, MAP(ARRAY['1'], ARRAY[n]) m" if "json" in name else ""
    query = f"""SELECT n, s, n / 7e0 d, n * 0.01 p, n > 3 b, DATE '2024-01-01' + n * INTERVAL '1' DAY day {nested}
                FROM UNNEST(sequence(1, 900)) a(n), UNNEST(ARRAY['', ' a ', '\\N', U&'"\\000D\\000A,\\0009\\\\é', NULL]) b(s)
                UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL {nested and ", NULL, NULL"}"""
    command.output(f"COPY ({query}) TO '{tmp_path / name}'")
    assert command.rows(f"SELECT * FROM '{tmp_path / name}' ORDER BY 1, 2") == command.rows(f"{query} ORDER BY 1, 2")
