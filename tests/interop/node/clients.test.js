// Node's `trino-client` and `presto-client`, unchanged, against the server at $STRETTO_URL, which has a lake.
const assert = require("node:assert/strict");
const { describe, test } = require("node:test");
const { promisify } = require("node:util");
const presto = require("presto-client");
const { BasicAuth, Trino } = require("trino-client");

const server = new URL(process.env.STRETTO_URL);
const MANY = "SELECT orderkey, linenumber, comment FROM lineitem ORDER BY 1, 2";
const ENDLESS = "SELECT orderkey FROM tpch.sf1000.lineitem";

describe("trino-client", () => {
  const connect = () => Trino.create({ server: server.origin, catalog: "tpch", schema: "tiny", auth: new BasicAuth("ann") });

  async function rows(client, query) {
    const all = [];
    for await (const page of await client.query(query)) {
      if (page.error) throw Object.assign(new Error(), page.error);
      all.push(page.data ?? []);
    }
    return all.flat();
  }

  test("values, and text that looks like a form", async () => {
    const sql = "SELECT current_user, 1.50, 'a+b=%20&né', DATE '2024-02-29', ARRAY[1, NULL], MAP(ARRAY['k'], ARRAY[nan()])";
    assert.deepEqual(await rows(connect(), sql), [["ann", "1.50", "a+b=%20&né", "2024-02-29", [1, null], { k: "NaN" }]]);
  });

  test("no rows, and many pages", async () => {
    assert.deepEqual(await rows(connect(), "SELECT 1 WHERE false"), []);
    assert.equal((await rows(connect(), MANY)).length, 60175);
  });

  test("an error", () => assert.rejects(rows(connect(), "SELECT nope"), { errorName: "COLUMN_NOT_FOUND", errorLocation: { lineNumber: 1, columnNumber: 8 } }));

  test("USE and writes", async () => {
    const client = connect();
    await rows(client, "USE lake.default");
    assert.deepEqual(await rows(client, "CREATE TABLE by_node AS SELECT * FROM tpch.tiny.region"), [[5]]);
    assert.deepEqual(await rows(client, "DELETE FROM by_node WHERE regionkey > 1"), [[3]]);
    assert.deepEqual(await rows(client, "SELECT count(*) FROM by_node"), [[2]]);
  });

  test("session properties", async () => {
    const client = connect(), show = "SHOW SESSION LIKE 'query_max_run_time'";
    await rows(client, "SET SESSION query_max_run_time = '1 h'");
    assert.equal((await rows(client, show))[0][1], "1 h");
    assert.equal((await rows(client, { query: show, session: { query_max_run_time: "2h" } }))[0][1], "2h");
  });

  test("a statement that is prepared again is the later one", async () => {
    const client = connect();
    await rows(client, "PREPARE q FROM SELECT 1");
    await rows(client, "PREPARE q FROM SELECT name, ? FROM region WHERE regionkey = ?");
    assert.deepEqual(await rows(client, "EXECUTE q USING 'x', 1"), [["AMERICA", "x"]]);
  });

  test("a query is looked up and cancelled", async () => {
    const client = connect();
    const { id } = (await (await client.query(ENDLESS)).next()).value;
    assert.equal((await client.queryInfo(id)).query, ENDLESS);
    await client.cancel(id);
    assert.equal((await client.queryInfo(id)).errorCode.name, "USER_CANCELED");
  });
});

for (const engine of ["trino", "presto"]) {
  describe(`presto-client for ${engine}`, () => {
    const client = new presto.Client({ host: server.hostname, port: server.port, user: "ann", catalog: "tpch", schema: "tiny", engine, checkInterval: 1 });

    function run(query, options = {}) {
      const result = { rows: [] };
      return new Promise((resolve, reject) =>
        client.execute({
          query,
          columns: (_, columns) => (result.columns = columns.map(({ name, type }) => `${name} ${type}`)),
          data: (_, rows) => (result.rows = result.rows.concat(rows)),
          success: (_, stats, info) => resolve({ ...result, stats, info }),
          error: reject,
          ...options,
        }),
      );
    }

    test("values and columns", async () => {
      const { rows, columns, stats } = await run("SELECT current_user u, 'né' s, current_timezone() z", { timezone: "Asia/Tokyo" });
      assert.deepEqual([rows, columns, stats.state], [[["ann", "né", "Asia/Tokyo"]], ["u varchar", "s varchar(2)", "z varchar"], "FINISHED"]);
    });

    test("many pages", async () => assert.equal((await run(MANY)).rows.length, 60175));

    test("an error", () => assert.rejects(run("SELECT nope"), { message: "line 1:8: Column 'nope' cannot be resolved" }));

    test("writes", async () => {
      await run(`CREATE TABLE lake.default.by_${engine} (n bigint)`);
      assert.deepEqual((await run(`INSERT INTO lake.default.by_${engine} VALUES 1, 2`)).rows, [[2]]);
    });

    test("statements that the client prepares, and session properties", async () => {
      assert.deepEqual((await run("EXECUTE query1 USING 41", { prepares: ["SELECT 0", "SELECT ? + 1, 'a,b=c'"] })).rows, [[42, "a,b=c"]]);
      assert.equal((await run("SHOW SESSION LIKE 'spill_enabled'", { session: "spill_enabled=false" })).rows[0][1], "false");
    });

    test("nodes, and the details of a query", async () => {
      assert.deepEqual(await promisify(client.nodes).call(client, {}), []);
      let id;
      assert.ok((await run("SELECT 1", { info: true, state: (_, queryId) => (id = queryId) })).info);
      assert.equal((await promisify(client.query).call(client, id)).query, "SELECT 1");
    });

    for (const how of ["cancel", "kill"]) {
      test(how, async () => {
        let id;
        const state = (_, queryId) => {
          if (!id && how === "kill") client.kill(queryId);
          id = queryId;
        };
        await assert.rejects(run(ENDLESS, { state, data: null, cancel: () => how === "cancel" }), { message: /canceled/i });
        assert.equal((await promisify(client.query).call(client, id)).errorCode.name, "USER_CANCELED");
      });
    }
  });
}
