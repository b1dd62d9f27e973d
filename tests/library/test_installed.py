"""An installed copy: its header, pkg-config file and manifest, beside the ADBC project's header and C driver manager."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from driver import LIBRARY, run_program

ROOT = Path(__file__).resolve().parents[2]
OFFICIAL = f"-I{sys.prefix}/include"
EXAMPLE_OUTPUT = "1-URGENT: 3020\n2-HIGH: 3065\n3-MEDIUM: 2941\n4-NOT SPECIFIED: 3024\n5-LOW: 2950\n"


def shell(command, folder, **environment):
    done = subprocess.run(command, shell=True, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    shell(f"cmake --install {LIBRARY.parent} --prefix {folder} --component library", folder)
    return folder


def test_the_example_builds_through_pkg_config(prefix, tmp_path):
    [description] = prefix.rglob("stretto.pc")
    shell(f"cc -std=c99 -Wall -Wextra -pedantic {ROOT}/examples/query.c $(pkg-config --cflags --libs stretto) -o query", tmp_path, PKG_CONFIG_PATH=str(description.parent))
    assert shell("./query", tmp_path, LD_LIBRARY_PATH=str(description.parents[1])) == EXAMPLE_OUTPUT


def test_the_header_has_the_official_layout_values_and_signatures(prefix, tmp_path):
    """One program is built with our declarations and with theirs, and prints every field's place and type."""
    ours = re.sub(r"//.*", "", (prefix / "include/stretto.h").read_text())
    theirs = re.sub(r"//.*", "", Path(sys.prefix, "include/arrow-adbc/adbc.h").read_text())
    lines = [f'printf("{name} %s\\n", SPELL({name}));' for name in re.findall(r"#define ((?:ADBC|ARROW_FLAG)_\w+) [^(]", ours)]
    structs = dict(re.findall(r"^struct (?:ADBC_EXPORT )?(\w+) \{(.*?)^\};", theirs, re.DOTALL | re.MULTILINE))
    del structs["AdbcPartitions"]
    for name, body in structs.items():
        lines.append(f'printf("{name} %zu\\n", sizeof(struct {name}));')
        for declaration in body.split(";")[:-1]:
            field = re.search(r"\(\*(\w+)\)|(\w+)(\[5\])?$", declaration)
            field = field[1] or field[2]
            pointer = re.sub(rf"\b{field}\b", "(*pointer)", declaration, count=1)
            lines.append(f'{{ struct {name} s; {pointer} = &s.{field}; printf("{field} %td\\n", (char *)pointer - (char *)&s); }}')
    assert len(lines) > 150
    (tmp_path / "layout.c").write_text(
        "#include <stdio.h>\n#include <stretto.h>\n#define QUOTE(x) #x\n#define SPELL(x) QUOTE(x)\nint main(void) {\n" + "\n".join(lines) + "\n}\n")
    build = f"cc -Werror layout.c -I{prefix}/include %s -o layout && ./layout"
    assert shell(build % "", tmp_path) == shell(build % OFFICIAL, tmp_path)


@pytest.mark.parametrize("order", [1, -1])
def test_the_c_driver_manager_finds_it_by_its_manifest(prefix, tmp_path, order):
    includes = ["#include <stretto.h>\n", "#include <arrow-adbc/adbc_driver_manager.h>\n"][::order]
    source = (ROOT / "examples/query.c").read_text().replace("#include <stretto.h>\n", "".join(includes))
    source = source.replace("AdbcStrettoInit(ADBC_VERSION_1_1_0, ", 'AdbcFindLoadDriver("stretto", NULL, ADBC_VERSION_1_1_0, ADBC_LOAD_FLAG_SEARCH_ENV, NULL, ')
    (tmp_path / "query.c").write_text(source.replace("struct AdbcDriver adbc;", "struct AdbcDriver adbc = {0};"))
    shell(f"cc -Werror query.c -I{prefix}/include {OFFICIAL} {sys.prefix}/lib/libadbc_driver_manager.so -Wl,-rpath,{sys.prefix}/lib,--allow-shlib-undefined -o query", tmp_path)
    assert shell("./query", tmp_path, ADBC_DRIVER_PATH=f"{prefix}/etc/adbc/drivers") == EXAMPLE_OUTPUT


def test_the_manuals_python_examples(prefix):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    [installed] = prefix.rglob("libstretto.so")
    assert run_program("\n".join(examples), LD_LIBRARY_PATH=str(installed.parent)) == "[('ALGERIA',), ('ETHIOPIA',)]\n[(3,)]\n"
