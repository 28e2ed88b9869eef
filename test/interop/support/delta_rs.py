"""Runs a snippet from standard input against delta-rs, and prints its `result` as JSON."""

import json
import os
import sys

import deltalake
import pyarrow


def query(table, sql="SELECT * FROM t"):
    """Rows of a query on a table or path, named t, by delta-rs's own engine."""
    opened = deltalake.DeltaTable(table) if isinstance(table, str) else table
    reader = deltalake.QueryBuilder().register("t", opened).execute(sql)
    return pyarrow.table(reader.read_all()).to_pylist()


def as_text(value):
    return value.hex() if isinstance(value, bytes) else str(value)


request = json.load(sys.stdin)
scope = {
    "deltalake": deltalake,
    "DeltaTable": deltalake.DeltaTable,
    "write_deltalake": deltalake.write_deltalake,
    "pa": pyarrow,
    "query": query,
    "result": None,
    **request["variables"],
}
exec(request["code"], scope)  # noqa: S102 - the code is a test's own
print(json.dumps(scope["result"], default=as_text), flush=True)
# Its worker threads can abort the interpreter during a normal exit.
os._exit(0)
