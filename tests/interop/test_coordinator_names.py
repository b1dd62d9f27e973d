"""Coordinators behind one host name, with a hosts file of the test's own in place of the DNS."""

# ruff: noqa: F811
import subprocess

import pytest
from cluster_nodes import GROUPS, GROUPS_ANSWER, await_acquaintance, cluster  # noqa: F401

pytestmark = pytest.mark.services


def test_a_name_stands_for_all_its_addresses_as_they_change(cluster, tmp_path):
    hosts, port = tmp_path / "hosts", cluster.port()
    hosts.write_text("127.0.0.2 coordinators.test\n127.0.0.3 coordinators.test\n")
    (tmp_path / "nsswitch.conf").write_text("hosts: files\n")
    script = f'mount --bind {hosts} /etc/hosts && mount --bind {tmp_path}/nsswitch.conf /etc/nsswitch.conf && RESOLV_MULTI=on exec "$@"'
    prefix = ["unshare", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace here")
    first = [cluster.coordinator("--no-local-worker", "--bind", f"127.0.0.{n}", port=port) for n in (2, 3)]
    worker = cluster.worker(f"http://coordinators.test:{port}", "--bind", "127.0.0.1", prefix=prefix)
    await_acquaintance(first, [worker])
    hosts.write_text("127.0.0.4 coordinators.test\n")
    last = cluster.coordinator("--no-local-worker", "--bind", "127.0.0.4", port=port)
    await_acquaintance([*first, last], [worker])
    for coordinator in (*first, last):
        assert coordinator.run(GROUPS).rows == GROUPS_ANSWER
