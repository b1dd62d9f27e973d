"""Has Spark write the tables of test_hive.py into the metastore on this network's port 9083."""

import sys

from pyspark.sql import SparkSession

ROWS = """SELECT CAST(id AS int) id, concat('n', id) name, id * 10 salary, CAST(id / 4 AS decimal(9, 2)) bonus,
  array(id, id + 1) tags, named_struct('x', id, 'y', 'why') point, date_add(DATE '2024-01-01', CAST(id % 2 AS int)) day,
  CASE id % 3 WHEN 0 THEN 'a/b' WHEN 1 THEN 'Plain' END team FROM range(0, 100, 1, 1)"""
STATEMENTS = [
    "CREATE DATABASE sxy",
    f"CREATE TABLE sxy.test USING parquet PARTITIONED BY (day, team) AS {ROWS}",
    f"CREATE TABLE sxy.flat USING parquet AS {ROWS}",
    f"CREATE TABLE sxy.in_orc STORED AS orc PARTITIONED BY (day, team) AS {ROWS}",
    f"CREATE TABLE sxy.in_text ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' PARTITIONED BY (day, team) AS {ROWS}",
    "ANALYZE TABLE sxy.flat COMPUTE STATISTICS",
    "CREATE VIEW sxy.spark_view AS SELECT 1 AS one",
    "CREATE TABLE sxy.in_csv USING csv AS SELECT 1 AS one",
    "CREATE TABLE sxy.acid (a int) STORED AS orc CLUSTERED BY (a) INTO 2 BUCKETS TBLPROPERTIES ('transactional' = 'true')",
    "CREATE TABLE sxy.bucketed (a int) STORED AS parquet CLUSTERED BY (a) INTO 2 BUCKETS",
]

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.memory", "600m")
    .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.hadoop.hive.metastore.uris", "thrift://127.0.0.1:9083")
    .config("spark.hadoop.hive.exec.dynamic.partition.mode", "nonstrict")
    .config("spark.sql.warehouse.dir", sys.argv[1])
    .enableHiveSupport()
    .getOrCreate()
)
for statement in sys.argv[2:] or STATEMENTS:
    print([tuple(row) for row in spark.sql(statement).collect()], flush=True)
