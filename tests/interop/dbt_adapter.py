"""The statements that dbt-trino 1.10 sends for each kind of model, through Python's `trino` client as it does.

No registry that the tests use has dbt-trino, so their form and order follow its macros and those of dbt-adapters.
"""

import uuid

import trino

QUERY_COMMENT = '/* {"app": "dbt", "dbt_version": "1.10.0", "target_name": "dev", "node_id": "model.shop.it\'s;"} */\n'
SEED_BATCH_ROWS = 1000


def quoted(names, prefix=""):
    return ", ".join(f'{prefix}"{name}"' for name in names)


class Dbt:
    """A target: one connection, and a schema of its own."""

    def __init__(self, url, catalog, schema=None):
        self.url, self.catalog, self.schema = url, catalog, schema or f"dbt_{uuid.uuid4().hex[:12]}"
        self.connection = trino.dbapi.connect(url, user="ann", catalog=catalog, schema=self.schema, source="dbt-trino-1.10.0", timezone="UTC")
        self.listings = f'"{catalog}".INFORMATION_SCHEMA'

    def run(self, sql, bindings=None):
        cursor = self.connection.cursor()
        cursor.execute(QUERY_COMMENT + sql, params=bindings)
        rows = cursor.fetchall()
        self.rows_affected = cursor.rowcount
        return rows

    def ref(self, name):
        return f'"{self.catalog}"."{self.schema}"."{name}"'

    def schemas(self):
        return [name for [name] in self.run(f"select schema_name from {self.listings}.schemata")]

    def create_schema(self):
        if self.schema not in self.schemas():
            self.run(f'create schema if not exists "{self.catalog}"."{self.schema}"')

    def drop_schema(self):
        for name, kind in self.relations().items():
            self.drop(kind, name)
        assert self.run(f"show functions from {self.catalog}.{self.schema}") == []
        self.run(f'drop schema if exists "{self.catalog}"."{self.schema}"')

    def relations(self):
        rows = self.run(f"""
            select t.table_catalog as database, t.table_name as name, t.table_schema as schema,
                case when mv.name is not null then 'materialized_view' when t.table_type = 'BASE TABLE' then 'table'
                     when t.table_type = 'VIEW' then 'view' else t.table_type end as table_type
            from {self.listings}.tables t
            left join (select * from system.metadata.materialized_views where catalog_name = '{self.catalog}' and schema_name = '{self.schema}') mv
                on mv.catalog_name = t.table_catalog and mv.schema_name = t.table_schema and mv.name = t.table_name
            where t.table_schema = '{self.schema}'""")
        return {name: kind for _, name, _, kind in rows}

    def columns(self, name):
        """In the order of the rows, which dbt relies on without asking for it."""
        return dict(self.run(f"""select column_name, data_type from {self.listings}.columns
            where table_catalog = '{self.catalog}' and table_schema = '{self.schema}' and table_name = '{name}'"""))

    def documentation(self):
        """What `dbt docs generate` reads."""
        name = 'table_catalog as "table_database", table_schema as "table_schema", table_name as "table_name"'
        here = f"table_schema != 'information_schema' and table_schema in ('{self.schema}')"
        keys = 'using ("table_database", "table_schema", "table_name")'
        return self.run(f"""
            with tables as (select {name}, table_type as "table_type", null as "table_owner" from {self.listings}.tables where {here}),
            columns as (select {name}, column_name as "column_name", ordinal_position as "column_index", data_type as "column_type",
                comment as "column_comment" from {self.listings}.columns where {here}),
            table_comment as (select catalog_name as "table_database", schema_name as "table_schema", table_name as "table_name",
                comment as "table_comment" from system.metadata.table_comments
                where catalog_name = '{self.catalog}' and schema_name != 'information_schema' and schema_name = '{self.schema}')
            select table_name, table_type, table_owner, column_name, column_index, column_type, column_comment, table_comment
            from tables join columns {keys} join table_comment {keys} order by "column_index" """)

    def drop(self, kind, name):
        self.run(f"drop {kind} if exists {self.ref(name)}")

    def create(self, kind, name, sql, clauses="", replace=False):
        if kind == "view":
            self.run(f"create or replace view {self.ref(name)} security definer as {sql}")
        else:
            self.run(f"create {'or replace ' * replace}table {self.ref(name)} {clauses} as (\n{sql}\n)")

    def persist_docs(self, kind, name, description, **columns):
        def literal(text):
            return "'" + text.replace("'", "''") + "'" if text else "null"

        self.run(f"comment on {kind} {self.ref(name)} is {literal(description)}")
        for column, text in columns.items():
            self.run(f"comment on column {self.ref(name)}.{column} is {literal(text)}")

    def seed(self, name, types, rows):
        if kind := self.relations().get(name):
            self.drop(kind, name)
        self.run(f"create table {self.ref(name)} (" + ",".join(f'"{column}" {type}' for column, type in types.items()) + ")")
        marks = "(" + ",".join("?" * len(types)) + ")"
        for first in range(0, len(rows), SEED_BATCH_ROWS):
            batch = rows[first : first + SEED_BATCH_ROWS]
            self.run(f"insert into {self.ref(name)} ({quoted(types)}) values " + ",".join([marks] * len(batch)), [value for row in batch for value in row])

    def view(self, name, sql):
        if self.relations().get(name) == "table":
            self.drop("table", name)
        self.create("view", name, sql)

    def table(self, name, sql, on_table_exists="rename", clauses=""):
        kind = self.relations().get(name)
        if kind and on_table_exists == "rename":
            self.create("table", f"{name}__dbt_tmp", sql, clauses)
            self.run(f"alter {kind} {self.ref(name)} rename to {self.ref(f'{name}__dbt_backup')}")
            self.run(f"alter table {self.ref(f'{name}__dbt_tmp')} rename to {self.ref(name)}")
            self.drop(kind, f"{name}__dbt_backup")
            return
        if kind and on_table_exists == "drop":
            self.drop(kind, name)
        self.create("table", name, sql, clauses, replace=on_table_exists == "replace")

    def table_with_contract(self, name, definitions, sql):
        self.run(f"select * from ({sql}) as __dbt_sbq where false limit 0")
        self.run(f"create or replace table {self.ref(name)} ({', '.join(f'{column} {rest}' for column, rest in definitions.items())})")
        self.run(f"insert into {self.ref(name)} (select {', '.join(definitions)} from ({sql}) as model_subq)")

    def sync_columns(self, name, source):
        """`on_schema_change: sync_all_columns`."""
        old, new, alter = self.columns(name), self.columns(source), f"alter table {self.ref(name)}"
        for column in (column for column in new if column not in old):
            self.run(f'{alter} add column "{column}" {new[column]}')
        for column in old.keys() - new.keys():
            self.run(f'{alter} drop column "{column}"')
        for column in (column for column in new if old.get(column, new[column]) != new[column]):
            self.run(f'{alter} add column "{column}__dbt_alter" {new[column]}')
            self.run(f'update {self.ref(name)} set "{column}__dbt_alter" = CAST("{column}" AS {new[column]})')
            self.run(f'{alter} drop column "{column}"')
            self.run(f'{alter} rename column "{column}__dbt_alter" to "{column}"')
        return new

    def incremental(self, name, sql, newer, strategy, keys=(), clauses="", sync=False):
        """`newer` is what the model adds to `sql` under `is_incremental()`."""
        if name not in self.relations():
            self.create("table", name, sql, clauses)
            return
        kind, staged = "table" if strategy == "delete+insert" else "view", f"{name}__dbt_tmp"
        target, source = self.ref(name), self.ref(staged)
        self.create(kind, staged, f"{sql} {newer}", clauses)
        columns = self.sync_columns(name, staged) if sync else self.columns(name)
        if strategy == "merge":
            self.run(f"""merge into {target} as DBT_INTERNAL_DEST using {source} as DBT_INTERNAL_SOURCE
                on {" and ".join(f"(DBT_INTERNAL_SOURCE.{key} = DBT_INTERNAL_DEST.{key})" for key in keys)}
                when matched then update set {",".join(f'"{column}" = DBT_INTERNAL_SOURCE."{column}"' for column in columns)}
                when not matched then insert ({quoted(columns)}) values ({quoted(columns, "DBT_INTERNAL_SOURCE.")})""")
        else:
            if len(keys) == 1:
                self.run(f"delete from {target} where ({keys[0]}) in (select {keys[0]} from {source})")
            elif keys:
                self.run(f"delete from {target} where exists (select 1 from {source} where {' and '.join(f'{target}.{key} = {source}.{key}' for key in keys)})")
            self.run(f"insert into {target} ({quoted(columns)}) (select {quoted(columns)} from {source})")
        affected = self.rows_affected
        self.drop(kind, staged)
        return affected

    def snapshot(self, name, sql, key, now, updated_at=None, check=()):
        """The timestamp strategy with `updated_at`, else the check strategy. Rows that vanish are invalidated."""
        at, target, staged = updated_at or now, self.ref(name), f"{name}__dbt_tmp"
        version = f"lower(to_hex(md5(to_utf8(concat(coalesce(cast({key} as varchar), ''), '|', coalesce(cast({at} as varchar), '')))))) as dbt_scd_id"
        times, open_ended = f"{at} as dbt_updated_at, {at} as dbt_valid_from", f"coalesce(nullif({at}, {at}), null) as dbt_valid_to"
        if name not in self.relations():
            self.create("table", name, f"select *, {version}, {times}, {open_ended} from ({sql}) sbq")
            return
        changed = " or ".join(f"snapshotted_data.{column} IS DISTINCT FROM source_data.{column}" for column in check) or f"snapshotted_data.dbt_valid_from < source_data.{at}"
        same, keyed = "snapshotted_data.dbt_unique_key = source_data.dbt_unique_key", f"select *, {key} as dbt_unique_key"
        staging = f"""
            with snapshot_query as ({sql}),
            snapshotted_data as ({keyed} from {target} where dbt_valid_to is null),
            insertions_source_data as ({keyed}, {times}, {open_ended}, {version} from snapshot_query),
            updates_source_data as ({keyed}, {times}, {at} as dbt_valid_to from snapshot_query),
            deletes_source_data as ({keyed} from snapshot_query),
            insertions as (select 'insert' as dbt_change_type, source_data.*
                from insertions_source_data as source_data left outer join snapshotted_data on {same}
                where snapshotted_data.dbt_unique_key is null or (snapshotted_data.dbt_unique_key is not null and ({changed}))),
            updates as (select 'update' as dbt_change_type, source_data.*, snapshotted_data.dbt_scd_id
                from updates_source_data as source_data join snapshotted_data on {same} where ({changed})),
            deletes as (select 'delete' as dbt_change_type, source_data.*, {now} as dbt_valid_from, {now} as dbt_updated_at, {now} as dbt_valid_to,
                snapshotted_data.dbt_scd_id from snapshotted_data left join deletes_source_data as source_data on {same}
                where source_data.dbt_unique_key is null)
            select * from insertions union all select * from updates union all select * from deletes"""
        self.create("table", staged, staging)
        columns = {column: type for column, type in self.columns(staged).items() if column not in ("dbt_change_type", "dbt_unique_key")}
        for column in columns.keys() - self.columns(name).keys():
            self.run(f'alter table {target} add column "{column}" {columns[column]}')
        self.run(f"select * from ({staging}) as __dbt_sbq where false limit 0")
        self.run(f"""merge into {target} as DBT_INTERNAL_DEST using {self.ref(staged)} as DBT_INTERNAL_SOURCE
            on DBT_INTERNAL_SOURCE.dbt_scd_id = DBT_INTERNAL_DEST.dbt_scd_id
            when matched and DBT_INTERNAL_DEST.dbt_valid_to is null and DBT_INTERNAL_SOURCE.dbt_change_type in ('update', 'delete')
                then update set dbt_valid_to = DBT_INTERNAL_SOURCE.dbt_valid_to
            when not matched and DBT_INTERNAL_SOURCE.dbt_change_type = 'insert'
                then insert ({quoted(columns)}) values ({quoted(columns, "DBT_INTERNAL_SOURCE.")})""")
        self.drop("table", staged)

    def test(self, sql):
        """The number of rows that fail a data test."""
        return self.run(f"select count(*) as failures, count(*) != 0 as should_warn, count(*) != 0 as should_error from ({sql}) dbt_internal_test")[0][0]
