"""The web console, driven by Playwright in Chromium. $CHROMIUM names the browser, unless `chromium` is on the path."""

# ruff: noqa: F811
import contextlib
import csv
import email.message
import io
import json
import os
import re
import shutil
import time
from decimal import Decimal

import pytest
from cluster_nodes import GROUPS, await_acquaintance, await_true, cluster  # noqa: F401
from conftest import TIMEOUT, Reply
from logins import BOTH, HTTPS, Nodes, basic, pbkdf2, token
from playwright.sync_api import expect, sync_playwright
from relays import Balancer, Relay

slow = pytest.mark.services
ENDLESS = "SELECT max(orderkey) FROM tpch.sf100000.lineitem WHERE quantity > 1"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
RULES = {
    "system_information": [{"user": "ann", "allow": ["read"]}],
    "queries": [{"user": "ann", "allow": ["execute", "view"]}, {"allow": ["execute"]}],
    "catalogs": [{"user": "bob", "catalog": "memory", "allow": "none"}, {"allow": "all"}],
}


class Console:
    def __init__(self, page):
        self.page = page
        self.status, self.grid = page.get_by_role("status"), page.get_by_role("grid")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def go(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def write(self, sql):
        self.page.locator(".CodeMirror").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(sql)
        self.await_text(sql)

    def await_text(self, sql):
        await_true(lambda: self.page.locator(".CodeMirror").evaluate("element => element.CodeMirror.getValue()") == sql)

    def run(self, sql=None, keys="Control+Enter"):
        if sql:
            self.write(sql)
        self.page.keyboard.press(keys)
        expect(self.button("Run")).to_be_visible()

    def cells(self):
        return self.grid.get_by_role("gridcell")

    def item(self, name):
        return self.page.locator(".tree .item").filter(has=self.page.get_by_text(name, exact=True))

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value.suggested_filename, started.value.path().read_bytes().decode()

    def log_in(self, user, password):
        self.page.get_by_label("User").fill(user)
        self.page.get_by_label("Password").fill(password)
        self.button("Log in").click()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=TIMEOUT * 250)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium") or "chromium")


@pytest.fixture
def visit(browser):
    """Opens a tab. A script's error, a breach of the page's policy, a dialog or a request to another site fails the test."""
    context = browser.new_context(ignore_https_errors=True, viewport={"width": 1400, "height": 900}, permissions=["clipboard-read"])
    context.set_default_timeout(TIMEOUT * 250)
    faults, origins = [], set()
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: re.search("Security Policy|Trusted", message.text) and faults.append(message.text))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("request", lambda request: request.url.split("/")[2] in origins or faults.append(request.url))

    def open_tab(url):
        origins.add(url.split("/")[2])
        page = context.new_page()
        page.goto(url)
        return Console(page)

    yield open_tab
    context.close()
    assert faults == []


@pytest.fixture
def guarded(tmp_path):
    files = {"access-control.properties": "access-control.name=file\nsecurity.config-file=etc/rules.json", "rules.json": json.dumps(RULES)}
    with Nodes(tmp_path) as nodes:
        yield nodes.start(HTTPS | BOTH, files=files)


def test_from_the_first_query_to_its_plan(server, visit):
    console = visit(server.url)
    page = console.page
    console.button("Run").click()
    expect(console.status).to_contain_text("25 rows")
    assert console.cells().all_inner_texts()[:2] == ["CANADA", "775"]
    console.button("Chart").click()
    expect(page.locator(".plot rect")).to_have_count(25)
    page.get_by_label("orders").check()
    expect(page.locator(".plot rect")).to_have_count(50)
    console.go("Details")
    scan = page.locator(".operator", has_text="tpch.tiny.orders")
    expect(scan).to_contain_text(re.compile(r"15K rows[\d.]+ [µm]?s[\d.]+ k?B"))
    scan.click()
    expect(page.locator(".inspector")).to_contain_text("15,000")
    console.button("Close").click()
    expect(page.locator(".inspector")).to_be_hidden()
    expect(page.locator(".lane", has_text="Task 0.0").locator(".working")).to_be_visible()
    console.go("Cluster")
    expect(page.locator(".plot .line")).to_have_count(6)
    expect(page.get_by_role("table")).to_contain_text(server.url)
    console.go("Editor")
    expect(page.locator(".plot rect")).to_have_count(50)


def test_numbers_stay_exact(server, visit):
    console = visit(server.url)
    console.page.set_viewport_size({"width": 2000, "height": 900})
    console.run("""SELECT n, DECIMAL '12345678901234567890123456.78' d, ARRAY[n, null] a, CAST(ROW(n, x'00ff') AS ROW(x bigint, y varbinary)) r,
        '[12345678901234567,"\\' s, nan() f, null z FROM (VALUES 9007199254740993, 9007199254740992, -9223372036854775807) t(n)""")
    first = ["9007199254740993", "12345678901234567890123456.78", "[9007199254740993, NULL]", "{x=9007199254740993, y=00 ff}", '[12345678901234567,"\\', "NaN", "NULL"]
    assert console.cells().all_inner_texts()[:7] == first
    console.grid.get_by_role("columnheader").first.click()
    assert console.cells().all_inner_texts()[::7] == ["-9223372036854775807", "9007199254740992", "9007199254740993"]
    n, d = 9007199254740993, Decimal(first[1])
    last = json.loads(console.download("Download JSON lines")[1].splitlines()[-1], parse_float=Decimal)
    assert last == {"n": n, "d": d, "a": [n, None], "r": {"x": n, "y": "AP8="}, "s": first[4], "f": "NaN", "z": None}
    lines = list(csv.reader(io.StringIO(console.download("Download CSV")[1])))
    assert (lines[0][0], lines[1][0], lines[3]) == ("\ufeffn", "-9223372036854775807", [*first[:6], ""])


def test_text_stays_text(server, visit):
    console = visit(server.url)
    page = console.page
    console.run(f"""CREATE TABLE memory.default."{MARKUP}" AS SELECT '{MARKUP}' "{MARKUP}", 1 n; SELECT * FROM memory.default."{MARKUP}" WHERE "{MARKUP}" <> '<b>'""", "Control+Shift+Enter")
    assert console.cells().all_inner_texts() == [MARKUP, "1"]
    for name in "memory", "default", MARKUP:
        console.item(name).first.click(position={"x": 8, "y": 8})
    expect(console.item(MARKUP)).to_have_count(2)
    console.button("Chart").click()
    page.locator(".plot").hover()
    expect(page.locator(".tip")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    console.go("Details")
    expect(page.locator(".operator", has_text=MARKUP)).to_be_visible()
    assert page.locator("main img").count() == 0
    failed = server.run(f"SELECT fail('{MARKUP}')", {"X-Trino-User": MARKUP, "X-Trino-Source": MARKUP}).pages[0]
    console.go("Queries")
    page.get_by_role("row").filter(has_text=failed["id"]).get_by_role("link").click()
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0

    console.go("Editor")
    console.run("""SELECT s "=head", -1 n FROM (VALUES '=1+1', '+1', '-a', '@A1', ' =1', chr(9) || 'a', 'a;=1', 'a' || chr(10) || '=1', 'a,"b"', 'a-b', '') t(s)""")
    lines = list(csv.reader(io.StringIO(console.download("Download CSV")[1].removeprefix("\ufeff"))))
    assert [text for text, _ in lines] == ["'=head", "'=1+1", "'+1", "'-a", "'@A1", "' =1", "'\ta", "a;'=1", "a\n'=1", 'a,"b"', "a-b", ""]
    assert {number for _, number in lines[1:]} == {"-1"}


def test_search_watch_and_kill(server, visit):
    server.run("SELECT 'a needle'")
    running = server.post(ENDLESS).json
    console = visit(running["infoUri"])
    page = console.page
    scan = page.locator(".operator", has_text="TableScan")
    expect(scan).to_contain_text(re.compile(r"[KMB] rows"))
    expect(scan).not_to_have_text(scan.text_content())
    page.keyboard.press("2")
    page.get_by_role("searchbox").fill("NEEDLE test")
    expect(page.locator("tbody tr")).to_have_text([re.compile("Finished.*a needle")])
    console.button("Running").click()
    expect(page.get_by_text("No query matches")).to_be_visible()
    page.get_by_role("searchbox").fill("")
    console.button("Kill").click()
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    assert server.get(running["infoUri"])["state"] == "RUNNING"
    console.button("Kill").click()
    page.get_by_role("dialog").get_by_role("button", name="Kill").click()
    expect(page.get_by_text("No query matches")).to_be_visible()
    assert server.follow(running).error["errorName"] == "ADMINISTRATIVELY_KILLED"


def test_users_log_in_and_get_what_the_rules_allow(guarded, visit):
    bobs = guarded.post(ENDLESS, basic("bob", "builder")).json
    console = visit(bobs["infoUri"])
    page = console.page
    console.log_in("ann", "a guess")
    expect(page.get_by_role("alert")).to_have_text("Access Denied: Invalid credentials")
    console.log_in("ann", "ann's word")
    console.button("Kill").click()
    page.get_by_role("dialog").get_by_role("button", name="Kill").click()
    expect(page.get_by_role("alert")).to_have_text("Access Denied: Cannot kill query")
    guarded.request("DELETE", bobs["nextUri"], None, basic("bob", "builder"))
    console.button("Close").click()
    console.go("Editor")
    console.run("SELECT current_user, 'private'")
    assert console.cells().all_inner_texts() == ["ann", "private"]
    anns = console.status.get_by_role("link").get_attribute("href")
    stored = page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
    assert "word" not in stored and basic("ann", "ann's word")["Authorization"].split()[1] not in stored

    console.button("Sign out").click()
    console.button("Token").click()
    assert "private" not in page.evaluate("JSON.stringify(localStorage)")
    page.get_by_label("Token").fill(token({"sub": "bob"}))
    console.button("Log in").click()
    expect(page.locator(".tree summary")).to_have_text(["system", "tpch"])
    console.go("Queries")
    expect(page.locator("tbody tr")).to_have_text([re.compile("Canceled.*bob")])
    console.go("Cluster")
    expect(page.get_by_text("Cannot read system information")).to_be_visible()
    page.evaluate("hash => location.hash = hash", anns)
    expect(page.get_by_role("alert")).to_have_text("Access Denied: Cannot view query")


class OtherSite(Relay):
    def answer(self, request):
        headers = email.message.Message()
        headers["Content-Type"] = "text/html"
        return Reply(200, headers, b"<!doctype html><body>")


def test_another_site_can_neither_run_nor_kill_nor_frame(start_server, browser):
    server = start_server("--user", "anyone")
    running = server.post("SELECT * FROM TABLE(sequence(1, 1000000000000))").json
    with contextlib.closing(OtherSite()) as site, browser.new_page() as page:
        page.goto(site.url)
        page.evaluate(
            """async ([url, id]) => {
                await Promise.allSettled([
                    fetch(`${url}/v1/statement`, {method: "POST", mode: "no-cors", body: "SELECT 1"}),
                    fetch(`${url}/v1/statement`, {method: "POST", mode: "no-cors", body: "SELECT 1", referrerPolicy: "no-referrer"}),
                    fetch(`${url}/v1/query/${id}/killed`, {method: "PUT"}),
                    fetch(`${url}/v1/query/${id}`, {method: "DELETE"})]);
                const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), {src: `${url}/ui/`}));
                await new Promise((resolve) => frame.onload = resolve);
            }""",
            [server.url, running["id"]],
        )
        assert not page.frames[1].url.startswith(server.url)
    assert [(query["queryId"], query["state"] != "FAILED") for query in server.get("/v1/query")] == [(running["id"], True)]


@slow
def test_scripts_keep_their_session_and_errors_are_marked(server, visit):
    console = visit(server.url)
    page = console.page
    script = "USE tpch.tiny; -- it's; here\nSET SESSION query_priority = 7;\nPREPARE p FROM SELECT name, ';é' /* ; */ FROM region WHERE regionkey = ?;\nSTART TRANSACTION; EXECUTE p USING 2;"
    console.run(script, "Control+Shift+Enter")
    assert console.cells().all_inner_texts() == ["ASIA", ";é"]
    expect(page.locator(".chip")).to_have_text(["tpch.tiny", "In a transaction", "query_priority = 7"])
    console.run("SELECT 1;\nCOMMIT;")
    expect(page.locator(".chip")).to_have_count(2)
    console.run("SELECT 1;\n\nSELECT '😀', nme FROM nation; SELECT 2", "Control+Shift+Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("COLUMN_NOT_FOUND.*line 3:14"))
    expect(page.locator(".fault")).to_have_text("nme")
    expect(console.status).to_contain_text("Statement 2 of 3")
    console.run("EXPLAIN TABLE nation")
    expect(page.locator(".plan")).to_contain_text("TableScan[tpch.tiny.nation]")
    console.run("SELECT name FROM nation WHERE false")
    expect(console.status).to_contain_text("0 rows")
    console.button("Chart").click()
    expect(page.get_by_text("Nothing to chart")).to_be_visible()
    console.run("SELECT orderdate, count(*) n FROM orders GROUP BY 1")
    expect(page.locator(".plot text", has_text="1995-01-01")).to_be_visible()
    console.write(ENDLESS)
    page.keyboard.press("Control+Enter")
    expect(console.status).to_contain_text("Running")
    console.run(keys="Control+.")
    expect(console.status).to_contain_text("Canceled")
    page.reload()
    console.await_text(ENDLESS)
    console.go("Queries")
    page.get_by_role("link", name="EXPLAIN TABLE nation").click()
    console.button("Open in editor").click()
    console.await_text(f"{ENDLESS};\n\nEXPLAIN TABLE nation")


@slow
def test_catalogs_and_completion(server, visit):
    console = visit(server.url)
    page = console.page
    console.item("tpch").focus()
    page.keyboard.press("ArrowRight")
    console.item("tiny").hover()
    console.button("Use tpch.tiny").click()
    expect(page.locator(".chip")).to_have_text("tpch.tiny")
    console.item("tiny").click()
    page.get_by_role("searchbox").fill("regi")
    expect(console.item("nation")).to_have_count(0)
    console.item("region").hover()
    console.button("Preview tpch.tiny.region").click()
    expect(console.status).to_contain_text("5 rows")
    console.write("SELECT 1 FROM nation n JOIN tpch.tiny.region r ON r")
    page.keyboard.type(".")
    expect(page.get_by_role("option").filter(has=page.locator("small"))).to_have_text(["regionkeybigint", "namevarchar(25)", "commentvarchar(152)"])
    page.keyboard.press("Enter")
    page.keyboard.type(" = nationk")
    page.keyboard.press("Control+Space")
    expect(page.locator(".CodeMirror-hint")).to_have_text(["nationkeybigint"])
    page.keyboard.press("Enter")
    console.await_text("SELECT 1 FROM nation n JOIN tpch.tiny.region r ON r.regionkey = nationkey")


@slow
def test_a_million_rows_and_a_thousand_columns(server, visit):
    console = visit(server.url)
    page = console.page
    page.get_by_label("Most rows to fetch").select_option(index=2)
    console.run("SELECT * FROM TABLE(sequence(1, 1000000)) ORDER BY 1")
    expect(console.status).to_contain_text(re.compile("Finished1,000,000 rows"))
    page.keyboard.press("Escape")
    page.keyboard.press("Control+End")
    expect(console.grid.locator("[aria-selected]")).to_have_text("1000000")
    expect(console.grid.locator("[aria-selected]")).to_be_in_viewport(ratio=0.9)
    assert console.cells().count() < 40
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Control+c")
    assert page.evaluate("navigator.clipboard.readText()") == "999999"
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("999999")
    page.keyboard.press("Escape")

    console.run("SELECT " + ", ".join(f"{n} c{n}" for n in range(1000)))
    console.grid.press("End")
    expect(console.cells().last).to_have_text("999")
    assert console.cells().count() < 40

    page.get_by_label("Most rows to fetch").select_option(index=0)
    console.run("SELECT * FROM TABLE(sequence(1, 1000000000000))")
    expect(console.status).to_contain_text("First 1,000 rows")
    name, text = console.download("Download CSV")
    assert name.endswith("_first_1000_rows.csv") and len(text.splitlines()) == 1001
    server.await_query(name.removesuffix("_first_1000_rows.csv"), lambda info: info["state"] == "FAILED")


class PrefixBalancer(Balancer):
    def answer(self, request):
        if not request.path.startswith("/sql/"):
            return Reply(404, email.message.Message(), b"")
        request.path = request.path.removeprefix("/sql")
        return super().answer(request)


@slow
def test_behind_a_balancer_and_a_prefix(cluster, visit):
    coordinators = [cluster.coordinator("--no-local-worker") for _ in range(2)]
    workers = [cluster.worker(",".join(node.url for node in coordinators)) for _ in range(2)]
    await_acquaintance(coordinators, workers)
    ids = [coordinator.run("SELECT 1").pages[0]["id"] for coordinator in coordinators]
    with contextlib.closing(PrefixBalancer(coordinators)) as balancer:
        console = visit(f"{balancer.url}/sql/")
        page = console.page
        console.run(GROUPS)
        assert console.cells().all_inner_texts() == ["15000", "60175"]
        console.go("Details")
        expect(page.locator(".stage")).to_have_count(3)
        expect(page.locator(".sheet .exchange")).to_have_count(2)
        expect(page.locator(".lane", has_text="Task")).to_have_count(5)
        console.go("Queries")
        for query_id in ids:
            expect(page.get_by_role("table")).to_contain_text(query_id)
        console.go("Cluster")
        expect(page.get_by_text("2 coordinators · 2 workers")).to_be_visible()
        running = [coordinator.post(ENDLESS).json for coordinator in coordinators]
        expect(page.locator("section", has_text="Running queries").locator(".now")).to_have_text("2")
        for first_page, coordinator in zip(running, coordinators, strict=True):
            coordinator.request("DELETE", first_page["nextUri"])
        balancer.servers = coordinators[:1]
        coordinators[1].kill()
        expect(page.get_by_text("1 coordinator · 2 workers")).to_be_visible()
        page.close()


@slow
def test_a_log_in_is_shared_by_tabs_and_ends_with_its_password(guarded, visit):
    expect(visit(guarded.urls[0]).page.get_by_role("alert")).to_contain_text("use https://")
    first = visit(guarded.url)
    first.log_in("bob", "builder")
    first.go("Queries")
    second = visit(guarded.url)
    second.run("SELECT current_user")
    assert second.cells().all_inner_texts() == ["bob"]
    second.button("Sign out").click()
    first.log_in("bob", "builder")
    expect(first.page.get_by_role("table")).to_contain_text("SELECT current_user")
    (guarded.etc / "password.db").write_text(pbkdf2("bob", "nëw"))
    first.log_in("bob", "nëw")
    expect(first.page.get_by_role("table")).to_be_visible()


@slow
def test_a_query_outlasts_the_token_that_began_it(guarded, visit):
    console = visit(guarded.url)
    page = console.page

    def log_in(**claims):
        console.button("Token").click()
        page.get_by_label("Token").fill(token({"sub": "ann"} | claims))
        console.button("Log in").click()

    log_in(exp=int(time.time()) + 15)
    console.write(ENDLESS)
    page.keyboard.press("Control+Enter")
    console.go("Details")
    log_in()
    expect(page.locator(".heading .badge")).to_have_text("Running")
    console.go("Editor")
    console.button("Stop").click()
    expect(console.status).to_contain_text("Canceled")


@slow
def test_themes_narrow_windows_and_a_lost_server(start_server, visit):
    server = start_server()
    console = visit(f"{server.url}/ui/#/queries")
    page = console.page
    expect(page.get_by_text("No queries yet")).to_be_visible()

    def background():
        return page.evaluate("getComputedStyle(document.documentElement).backgroundColor")

    light = background()
    console.button("Switch between light and dark").click()
    page.reload()
    expect(page.get_by_text("No queries yet")).to_be_visible()
    assert background() != light

    page.set_viewport_size({"width": 360, "height": 700})
    query_id = server.run(GROUPS).pages[0]["id"]
    for place, landmark in ("editor", ".CodeMirror"), ("queries", "tbody"), (f"query/{query_id}", ".lane"), ("cluster", "tbody"), ("query/gone", ".blank"), ("nope", ".blank"):
        page.goto(f"{server.url}/ui/#/{place}")
        expect(page.locator(landmark).first).to_be_visible()
        assert page.evaluate("[document.body, document.querySelector('main')].map((element) => element.scrollWidth)") == [360, 360], place
    console.go("Queries")
    server.stop()
    expect(page.get_by_role("alert")).to_have_text("Cannot reach the server")
    console.go("Editor")
    console.run("SELECT 1")
    expect(page.get_by_role("alert")).to_have_text("Cannot reach the server")
