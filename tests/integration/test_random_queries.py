"""A random query's answer depends on neither the optimiser, spilling, the instruction set, nor the number of threads or nodes."""

import re
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from function_calls import functions_alone
from query_oracles import across_processors, against_itself
from query_reducer import reduce_query
from random_tables import LARGE
from stretto_process import OLDER_PROCESSORS, Nodes, emulator

CLONES = {"baseline": {"default"}, "AVX2": {"arch_x86_64_v3", "avx2"}}


@pytest.fixture
def cloned_kernels(command):
    if not re.search(rb"\w\.(arch_x86_64_v3|avx2)\0", Path(command.binary).read_bytes()):
        pytest.skip("this build has one form of each kernel")


def test_settings_do_not_change_answers(start_server):
    urls = [start_server("--threads", threads).url for threads in (4, 1)]
    with closing(Nodes(workers=3)) as cluster:
        assert list(against_itself([*urls, cluster.url], range(60))) == []


@pytest.mark.parametrize("processor", OLDER_PROCESSORS)
def test_an_emulated_processor_runs_its_own_kernels(cloned_kernels, command, tmp_path, processor):
    sql = "SELECT count(*) FROM tpch.tiny.nation WHERE nationkey > regionkey"
    subprocess.run([*emulator(processor), "-d", "in_asm", "-D", tmp_path / "log", command.binary, sql], check=True, capture_output=True)
    clones = set(re.findall(r"^IN: \w+\.(default|arch_\w+|avx\w+)", (tmp_path / "log").read_text(), re.MULTILINE))
    assert clones and clones <= CLONES[processor]


def test_instruction_sets_do_not_change_answers(cloned_kernels, server):
    with ExitStack() as stack:
        urls = {name: stack.enter_context(closing(Nodes(processor=name))).url for name in OLDER_PROCESSORS}
        assert list(across_processors({"this processor": server.url} | urls, range(40), LARGE[:1])) == []


def test_functions_take_awkward_values(server):
    all_but_arithmetic = "(?!(add|subtract|multiply|divide|modulus)$).*"  # most of whose pairs of types are refused
    assert list(functions_alone(server.url, 0, all_but_arithmetic)) == []


def test_the_reducer_keeps_the_fault_and_the_order(server):
    def fails(sql):
        return (server.run(sql).error or {}).get("errorName") == "DIVISION_BY_ZERO" and "ORDER BY" in sql

    sql = "SELECT upper(name), abs(1 / regionkey) FROM tpch.tiny.nation WHERE nationkey < 9 AND name <> 'a, b' ORDER BY name, nationkey"
    assert reduce_query(sql, fails, 60).split() == "SELECT 1 / regionkey FROM tpch.tiny.nation ORDER BY name, nationkey".split()
