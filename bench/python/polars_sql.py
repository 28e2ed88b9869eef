"""Polars on Delta tables, by `scan_delta`."""

import polars as pl
from deltalake import DeltaTable
from passes import time_queries

# Starts its engine, as Silt's is started, before any clock.
pl.SQLContext().execute("SELECT 1").collect()


def query(trial, tables, untimed, timed):
    def open_tables():
        return pl.SQLContext({name: pl.scan_delta(DeltaTable(trial.path(name))) for name in tables})

    def run(context, sql):
        return context.execute(sql).collect().rows()

    return time_queries(trial, open_tables, run, untimed, timed)
