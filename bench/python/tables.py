"""Untimed work by delta-rs: making tables, and reading what the contenders wrote."""

import json
import random
import shutil
from pathlib import Path

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake


def shuffle(job, table, files, properties):
    """Writes a table again, with its rows in random order."""
    location = job.path(table)
    written = DeltaTable(location)
    rows = pa.table(written.scan()).cast(pa.schema(written.schema().to_arrow()))
    rows = rows.sort_by(rows.column_names[0])
    rows = rows.take(random.Random(0).sample(range(len(rows)), len(rows)))
    shutil.rmtree(location)
    DeltaTable.create(location, rows.schema, configuration=properties)
    for file in range(files):
        start, end = (len(rows) * edge // files for edge in (file, file + 1))
        write_deltalake(location, rows[start:end], mode="append")


def checkpoint(job, version):
    DeltaTable(job.path("events"), version=version).create_checkpoint()


def digest(job, table):
    """The number of rows, and a hash of every value, whatever the order of rows and columns."""
    rows = total = 0
    for batch in DeltaTable(job.path(table)).scan():
        frame = pl.DataFrame(batch)
        rows += frame.height
        total += frame.select(sorted(frame.columns)).hash_rows().sum()
    assert rows > 0, f"{table} is empty"
    return [rows, hex(total % 2**64)]


def checkpointed_files(job, version):
    """How many commits follow the newest checkpoint of `events`, and how many files it has.

    Each commit after `version` has added one, which is not counted.
    """
    events = DeltaTable(job.path("events"))
    hint = json.loads(Path(job.path("events/_delta_log/_last_checkpoint")).read_text())
    files = events.get_add_actions().num_rows - (events.version() - version)
    return [events.version() - hint["version"], files]
