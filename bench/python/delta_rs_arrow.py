"""The work for which delta-rs needs PyArrow."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from delta_rs import opened
from deltalake import CommitProperties, DeltaTable, write_deltalake
from pyarrow import csv

# By default it gives up after losing 15 races.
PATIENT = CommitProperties(max_commit_retries=100_000)


def append(trial, batch_rows, lanes=1, processes=1):
    """Each lane is a thread with an open table of its own."""
    source = DeltaTable(trial.path("orders")).scan()
    rows = [row for batch in source for row in pa.record_batch(batch).to_pylist()]
    batches = [rows[start : start + batch_rows] for start in range(0, len(rows), batch_rows)]
    batches = batches[trial.index :: processes]
    tables = [DeltaTable(trial.path("copy")) for _ in range(lanes)]
    schema = pa.schema(tables[0].schema().to_arrow())

    def run_lane(lane):
        for batch in batches[lane::lanes]:
            data = pa.Table.from_pylist(batch, schema)
            write_deltalake(tables[lane], data, mode="append", commit_properties=PATIENT)

    with ThreadPoolExecutor(lanes) as pool, trial.timed():
        list(pool.map(run_lane, range(lanes)))


def read(trial, form, changes_since=None):
    orders = opened(trial)
    with trial.timed():
        reader = orders.scan() if changes_since is None else orders.load_cdf(changes_since)
        table = pa.table(reader)
        rows = table.to_pylist() if form == "objects" else None
    rows = rows or table.select(["id", "quantity"]).to_pylist()
    return [table.num_columns, *(sum(row[name] for row in rows) for name in ["id", "quantity"])]


def import_csv(trial):
    """The streaming reader, which keeps memory bounded."""
    options = csv.ConvertOptions(strings_can_be_null=True)
    with trial.timed():
        rows = csv.open_csv(trial.path("orders.csv"), convert_options=options)
        write_deltalake(trial.path("copy"), rows)


def total_changes(trial):
    orders = opened(trial)
    # The first use of grouping loads its libraries.
    pa.table({"key": [1]}).group_by("key").aggregate([])
    with trial.timed():
        feed = pa.table(orders.load_cdf(0, columns=["_change_type", "quantity"]))
        totals = feed.group_by("_change_type").aggregate([([], "count_all"), ("quantity", "sum")])
    return sorted(list(row.values()) for row in totals.to_pylist())
