"""Random queries over memory tables and Parquet files give DuckDB's answers."""

from query_oracles import against_duckdb


def test_answers_agree(start_server, tmp_path):
    server = start_server("--threads", 4, "--data", tmp_path)
    assert list(against_duckdb(server.url, tmp_path, range(600))) == []
