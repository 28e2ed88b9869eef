"""delta-rs's side of the TPC-H query shapes."""

import math
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

SCRIPT = Path(__file__).parent.parent / "tpch" / "queries.sql"


def fingerprint(table):
    values = (value for row in table.to_pylist() for value in row.values())
    total = sum(
        float(value)
        for value in values
        if isinstance(value, (int, float, Decimal)) or str(value).isdigit()
    )
    return [table.num_rows, round(math.log1p(abs(total)) * 1000)]


def tpch(folder, _scale, timed):
    queries = [query for query in SCRIPT.read_text().split(";") if query.strip()]
    builder = QueryBuilder()
    for log in Path(folder).glob("*/_delta_log"):
        builder = builder.register(log.parent.name, DeltaTable(log.parent))

    def run_all():
        return [pa.table(builder.execute(query).read_all()) for query in queries]

    run_all()
    with timed():
        results = run_all()
    return [fingerprint(result) for result in results]
