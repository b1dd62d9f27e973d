"""etc/catalog, and a metastore that misbehaves. tests/interop/test_hive.py has the real one."""

import socket
import struct
import threading

import pytest


@pytest.fixture
def etc(tmp_path):
    def write(**catalogs):
        (tmp_path / "catalog").mkdir()
        for name, text in catalogs.items():
            (tmp_path / "catalog" / f"{name}.properties").write_text(text)
        return str(tmp_path)

    return write


def test_each_file_is_a_catalog(command, start_server, etc):
    folder = etc(Bench="connector.name=tpch", scratch="connector.name=memory", tpch="connector.name=memory")
    catalogs = [["bench", "tpch"], ["memory", "memory"], ["scratch", "memory"], ["system", "system"], ["tpch", "memory"]]
    query = "SELECT catalog_name, connector_name FROM system.metadata.catalogs"
    assert command.rows("--etc", folder, query) == catalogs
    server = start_server("--etc", folder)
    assert server.run("CREATE TABLE scratch.default.t AS SELECT * FROM bench.tiny.region").rows == [[5]]
    assert server.run("SHOW TABLES FROM memory.default").rows == []


@pytest.mark.parametrize(
    "name, text, fault",
    [
        ("a", "", "connector.name is missing"),
        ("a", "connector.name=tpch\ns3.region=x", "the tpch connector has no property s3.region"),
        ("a", "connector.name=postgresql", "connection-url is missing"),
        ("a", "connector.name=postgresql\nconnection-url=jdbc:mysql://127.0.0.1", "connection-url must start with jdbc:postgresql://"),
        ("a", "connector.name=mysql\nconnection-url=jdbc:mysql://u:p@127.0.0.1", "connection-url has a malformed host or port"),
        ("a", "connector.name=mysql\nconnection-url=jdbc:mysql://127.0.0.1?trustCertificateKeyStoreUrl=x", "connection-url has trustCertificateKeyStoreUrl"),
        ("a", "connector.name=remote\nconnection-url=http://127.0.0.1", "connection-url must be http[s]://HOST[:PORT]/CATALOG"),
        ("a", "connector.name=hive\nhive.metastore.uri=localhost:9083", "hive.metastore.uri must be thrift://HOST:PORT"),
        ("system", "connector.name=memory", "there is already a catalog named system"),
    ],
)
def test_a_fault_names_the_file(command, etc, name, text, fault):
    done = command.run("--etc", etc(**{name: text}), "SELECT 1")
    assert done.returncode and f"{name}.properties: {fault}" in done.stderr


@pytest.mark.parametrize(
    "text, fault",
    [
        ("connector.name=kudu", "the connector 'kudu' is not supported"),
        ("connector.name=iceberg\niceberg.catalog.type=nessie", "iceberg.catalog.type 'nessie' is not supported"),
    ],
)
def test_a_connector_that_is_lacking_fails_only_its_catalog(command, etc, text, fault):
    done = command.run("--etc", etc(a=text), "SELECT 1 AS x; SHOW SCHEMAS FROM a")
    report, error = done.stderr.splitlines()[:2]
    assert (done.returncode, done.stdout) == (1, "x\n1\n")
    assert f"a.properties: catalog a cannot be used: {fault}" in report
    assert error.startswith("CATALOG_UNAVAILABLE") and fault in error


REPLY = struct.pack(">Iii", 0x80010002, 0, 1)


@pytest.mark.parametrize(
    "answer, fault",
    [
        (b"", "did not answer in time"),
        (b"HTTP/1.1 400 Bad Request\r\n", "does not speak Thrift"),
        (REPLY + b"\x0b\0\0\x7f\xff\xff\xff", "malformed"),
        (REPLY + b"\x0f\0\0\x0b\x7f\xff\xff\xff", "closed the connection"),
        (REPLY + b"\x0c\0\0" * 100, "malformed"),
        (REPLY + b"\x0c\0\1\x0b\0\1\0\0\0\2no\0\0", "get_all_databases: no"),
    ],
)
def test_a_bad_answer_from_the_second_metastore(command, etc, answer, fault):
    def serve():
        with listener.accept()[0] as connection:
            connection.recv(1000)
            if answer:
                connection.sendall(answer)
                connection.shutdown(socket.SHUT_WR)
            connection.recv(1)

    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as listener:
        closed.bind(("127.0.0.1", 0))
        uris = ",".join(f"thrift://127.0.0.1:{each.getsockname()[1]}" for each in (closed, listener))
        folder = etc(hive=f"connector.name=hive\nhive.metastore.uri={uris}\nhive.metastore.thrift.client.read-timeout={'1m' if answer else '50ms'}")
        threading.Thread(target=serve, daemon=True).start()
        assert fault in command.error("--etc", folder, "SHOW SCHEMAS FROM hive")
