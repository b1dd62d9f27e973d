"""Writers that race each other, and that are killed, on the lake at `data`."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

ROWS = 60
CREATE = "CREATE TABLE t (batch int, n bigint, part bigint, touched int) WITH (partitioning = ARRAY['part'])"
BATCHES = "SELECT batch, count(*), count(DISTINCT n), min(touched), max(touched) FROM t GROUP BY 1 ORDER BY 1"


def insert(batch):
    return f"INSERT INTO t SELECT {batch}, n, n % 3, 0 FROM UNNEST(sequence(1, {ROWS})) u(n)"


def race_writers(command, data, writers, rounds, env=None):
    """Every insert lands; an update lands whole or is a conflict."""
    command.output("--data", data, CREATE + "; " + insert(-1), env=env)

    def write(writer):
        updates = 0
        for turn in range(rounds):
            command.output("--data", data, insert(writer * rounds + turn), env=env)
            done = command.run("--data", data, "UPDATE t SET touched = touched + 1 WHERE batch = -1", env=env)
            assert done.returncode == 0 or done.stderr.startswith("TRANSACTION_CONFLICT"), done.stderr
            updates += done.returncode == 0
        return updates

    with ThreadPoolExecutor(writers) as pool:
        updates = sum(pool.map(write, range(writers)))
    assert updates
    expected = [[-1, ROWS, ROWS, updates, updates]] + [[batch, ROWS, ROWS, 0, 0] for batch in range(writers * rounds)]
    assert command.rows("--data", data, BATCHES, env=env) == expected


def kill_writers(command, data, kills):
    """After each kill the table is as it was or as the statement makes it, and the latter if that was acknowledged."""
    chance = random.Random(5)
    command.output("--data", data, CREATE)
    began = time.monotonic()
    command.output("--data", data, insert(0))
    longest = time.monotonic() - began
    batches, killed = {0: 0}, 0

    def rows(state):
        return [[batch, ROWS, ROWS, touched, touched] for batch, touched in sorted(state.items())]

    while killed < kills:
        new, old = max(batches) + 1, chance.choice(list(batches))
        sql, after = chance.choice(
            [
                (insert(new), batches | {new: 0}),
                (insert(new), batches | {new: 0}),
                (f"UPDATE t SET touched = touched + 1 WHERE batch = {old}", batches | {old: batches[old] + 1}),
                (f"DELETE FROM t WHERE batch = {old} AND batch > 0", {batch: n for batch, n in batches.items() if batch != old or not old}),
                ("ALTER TABLE t EXECUTE optimize", batches),
                ("ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '0s')", batches),
            ]
        )
        writer = command.start("--data", data, sql)
        time.sleep(chance.uniform(0, longest))
        writer.kill()
        _, log = writer.communicate()
        assert writer.returncode in (0, -9), log
        killed += writer.returncode != 0
        longest *= 1.1 if writer.returncode else 0.7  # so that kills keep reaching the commit
        found = command.rows("--data", data, BATCHES)
        assert found == rows(after) or (writer.returncode and found == rows(batches)), sql
        batches = after if found == rows(after) else batches
    command.output("--data", data, "DROP TABLE t")
    assert [path for path in data.glob("_stretto/t-*/**/*") if path.is_file()] == []
