import datetime
import math
import subprocess
import sys

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, write_deltalake


def from_dicts(folder, scale, timed):
    rows = [
        {
            "id": i,
            "quantity": i % 100,
            "price": i / 8,
            "paid": i % 2 == 0,
            "city": f"city {i % 50}",
            "note": f"a note about order {i}",
            "day": datetime.date(2024, 1, 1) + datetime.timedelta(i % 365),
            "at": datetime.datetime.fromtimestamp(1700000000 + i, datetime.UTC),
        }
        for i in range(math.ceil(1e6 * scale))
    ]
    table = DeltaTable(f"{folder}/t")
    schema = pa.schema(table.schema().to_arrow())
    with timed():
        write_deltalake(table, pa.Table.from_pylist(rows, schema), mode="append")
    return pc.sum(table.to_pyarrow_table()["paid"]).as_py()


def to_dicts(folder, _scale, timed):
    table = DeltaTable(f"{folder}/t")
    table.to_pyarrow_dataset()
    with timed():
        rows = table.to_pyarrow_table().to_pylist()
    return sum(len(row["note"]) for row in rows)


def to_arrow(folder, _scale, timed):
    table = DeltaTable(f"{folder}/t")
    table.to_pyarrow_dataset().head(1)
    with timed():
        rows = table.to_pyarrow_table()
    return pc.sum(pc.utf8_length(rows["note"])).as_py()


def command(folder, timed, script):
    """The scripts avoid importing PyArrow, which would double their time."""
    program = f"import sys, deltalake\ntable = deltalake.DeltaTable(sys.argv[1])\n{script}"
    with timed():
        return int(subprocess.check_output([sys.executable, "-c", program, f"{folder}/t"]))


def history_command(folder, _scale, timed):
    return command(folder, timed, "print(len(list(table.history())))")


def count_command(folder, _scale, timed):
    return command(folder, timed, "print(table.count())")


def insert_command(folder, _scale, timed):
    script = """
from arro3.core import Array, DataType, Table
row = {"id": Array([1], DataType.int64()), "city": Array(["Oslo"], DataType.string())}
deltalake.write_deltalake(table, Table.from_pydict(row), mode="append", schema_mode="merge")
print(1)"""
    return command(folder, timed, script)
