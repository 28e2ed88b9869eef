"""Delta Spark, in one JVM that lasts as long as this process."""

import functools
import os

from pyspark.sql import SparkSession


@functools.cache
def session(jars):
    cores = str(len(os.sched_getaffinity(0)))
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.extraClassPath": f"{jars}/*",
        "spark.driver.memory": "4g",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        # The defaults, 200 and 50, suit a cluster.
        "spark.sql.shuffle.partitions": cores,
        "spark.databricks.delta.snapshotPartitions": cores,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
    }
    return SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()


def change(trial, jars, statements):
    """Times the last statement."""
    spark = session(jars)
    for statement in statements[:-1]:
        spark.sql(statement).collect()
    jvm = spark._jvm.java.lang.ProcessHandle.current().pid()
    with trial.timed() as span:
        span["pid"] = jvm
        spark.sql(statements[-1]).collect()
