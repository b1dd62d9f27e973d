"""The manual page, completion and units, which follow the command. tools/check-install tries the installed whole."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ENVIRONMENT

ROOT = Path(__file__).parents[2]


def describe(form):
    done = subprocess.run([ROOT / "packaging/describe-command", form, BINARY], env=ENVIRONMENT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def complete():
    script = describe("bash") + 'compopt() { echo "$2"; }\nCOMP_WORDS=("$@") COMP_CWORD=$(($# - 1))\n_stretto\necho "${COMPREPLY[@]}"'
    return lambda *words: set(subprocess.check_output(["bash", "-c", script, "bash", "stretto", *words], text=True).split())


def test_every_option_of_the_help_is_in_the_manual_and_completes(command, complete):
    options = set(re.findall(r"(?:^  |, )(--[a-z-]+)", command.output("--help"), re.MULTILINE))
    entries = " ".join(re.findall(r"^\.TP\n(.*)", describe("manual").replace("\\-", "-"), re.MULTILINE))
    assert len(options) > 20 and options <= set(re.findall(r"--[a-z-]+", entries))
    assert options == complete("--") | complete("server", "--") | complete("worker", "--")


def test_completion_follows_the_command_and_the_option(complete):
    assert complete("s") == {"server"}
    assert complete("server", "--no-") == {"--no-auth", "--no-local-worker"} and not complete("worker", "--no-a")
    assert complete("--format", "mar") == complete("--format", "=", "mar") == {"markdown"}
    assert (complete("--data", ""), complete("-f", ""), complete("--threads", "")) == ({"dirnames"}, {"default"}, set())


@pytest.mark.parametrize("unit", ["stretto.service.in", "stretto-worker.service.in"])
def test_the_command_takes_a_units_options(command, unit):
    text = (ROOT / "packaging/systemd" / unit).read_text()
    name, options = re.search(r'^Environment="?(\w+)=([^"\n]*)', text, re.MULTILINE).groups()
    program, *arguments = shlex.split(re.search(r"^ExecStart=(.*)", text, re.MULTILINE)[1].replace(f"${name}", options))
    assert program == "stretto" and "Usage" in command.output(*arguments, "--help")
