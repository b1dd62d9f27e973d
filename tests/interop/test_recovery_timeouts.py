"""The faults of a cluster that only a timeout reveals, and a short soak. The quick ones are in tests/integration/test_recovery.py."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, ENVIRONMENT
from faults import GROUPED, Bench, Fault, assert_fails_after_rows, cases_of, damage, fail, freeze, hang, run_all, suffer_alone

pytestmark = pytest.mark.services

# With the number of attempts that each takes.
FAULTS = {
    "timed-out control request": (Fault("control", hang), 2),
    "timed-out fetch": (Fault("page", hang), 1),
    "timed-out fetches": (Fault("page", hang, lasts=True), 2),
    "failing fetches": (Fault("page", fail, lasts=True), 2),
    "damaged pages": (Fault("page", damage(-1), lasts=True), 2),
    "freeze": (Fault("page", freeze), 2),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, command):
    expected = command.rows(f"{GROUPED} ORDER BY 1, 2")
    folders = {case: tmp_path_factory.mktemp("bench") for case in cases_of(FAULTS)}
    return run_all(lambda *case: suffer_alone(folders[case], 3, FAULTS[case[0]][0], *case[1:], expected), folders, 12)


@pytest.mark.parametrize("case", cases_of(FAULTS), ids=" ".join)
def test_the_query_gives_the_right_rows(outcomes, case):
    assert outcomes[case].result() == FAULTS[case[0]][1]


def test_a_freeze_after_rows_were_sent_is_a_clear_error(tmp_path):
    with Bench(tmp_path, 2) as bench:
        assert_fails_after_rows(bench, lambda worker: worker.process.send_signal(signal.SIGSTOP))


def test_a_minute_of_mixed_load_leaves_nothing_behind():
    soak = Path(__file__).resolve().parents[2] / "tools" / "soak"
    subprocess.run([sys.executable, soak, "--minutes", "1"], env=ENVIRONMENT | {"STRETTO": BINARY}, check=True)
