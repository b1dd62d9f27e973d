"""Includes point one way, in the order of the layers in CMakeLists.txt."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = re.search(r"set\(LAYERS ([^)]*)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()
ENGINE = LAYERS[LAYERS.index("sql") : LAYERS.index("query")]


def includes():
    """Each include as (file, the file's layer, the header's layer)."""
    found = [
        (str(path.relative_to(ROOT)), path.relative_to(ROOT / "src").parts[0], header.split("/")[0])
        for path in sorted((ROOT / "src").rglob("*.[ch]"))
        for header in re.findall(r'^\s*#\s*include "([^"]+)"', path.read_text(), re.MULTILINE)
    ]
    assert found
    return found


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir()} <= set(LAYERS)


def test_a_layer_includes_only_itself_and_those_before_it():
    assert [(file, used) for file, layer, used in includes() if used not in LAYERS[: LAYERS.index(layer) + 1]] == []


def test_the_engine_meets_formats_and_connectors_only_through_the_spi():
    assert [(file, used) for file, layer, used in includes() if layer in ENGINE and used in ("format", "connector")] == []
