"""A real Superset, driven through the REST API that its pages use."""

import json
import subprocess
import uuid
from pathlib import Path

import requests
from conftest import TIMEOUT
from installed_clients import CLIENTS


class Superset:
    def __init__(self, folder):
        script = Path(__file__).with_name("superset_server.py")
        environment = {"SUPERSET_CONFIG_PATH": str(script), "SUPERSET_HOME": str(folder), "HOME": str(folder), "SCARF_ANALYTICS": "false", "AWS_EC2_METADATA_DISABLED": "true"}
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen([CLIENTS / "bin" / "python", script], env=environment, stdout=subprocess.PIPE, stderr=log, text=True)
        try:
            port = next((line.split()[1] for line in self.process.stdout if line.startswith("port ")), None)
            assert port, (folder / "log").read_text()
            self.url, self.http = f"http://127.0.0.1:{port}", requests.Session()
            self.http.trust_env = False
            token = self.post("security/login", username="ann", password="ann", provider="db")["access_token"]
            self.http.headers["Authorization"] = f"Bearer {token}"
        except BaseException:
            self.close()
            raise

    def request(self, method, path, **options):
        return self.http.request(method, f"{self.url}/api/v1/{path}", timeout=TIMEOUT, **options)

    def call(self, method, path, **options):
        reply = self.request(method, path, **options)
        assert reply.ok, reply.text
        return reply.json()

    def get(self, path, **parameters):
        return self.call("GET", path, params=parameters)

    def post(self, path, **body):
        return self.call("POST", path, json=body)

    def add_database(self, uri):
        extra = {"allow_multi_catalog": True, "cost_estimate_enabled": True, "schema_options": {"expand_rows": True}, "schemas_allowed_for_file_upload": ["default"]}
        rights = dict.fromkeys(["allow_dml", "allow_ctas", "allow_cvas", "allow_file_upload"], True)
        return self.post("database/", database_name=uuid.uuid4().hex, sqlalchemy_uri=uri, extra=json.dumps(extra), **rights)["id"]

    def sql_lab(self, database, sql, **options):
        return self.request("POST", "sqllab/execute/", json={"database_id": database, "sql": sql, "client_id": uuid.uuid4().hex[:10]} | options).json()

    def close(self):
        self.process.kill()
        self.process.communicate()
