"""What a user of delta-rs would run for a command. Importing PyArrow would double its time."""

import json
import sys

from deltalake import DeltaTable, write_deltalake

command, location = sys.argv[1:]
table = DeltaTable(location)
if command == "history":
    for commit in table.history():
        print(json.dumps(commit))
elif command == "count":
    print(json.dumps({"n": table.count()}))
else:
    from arro3.core import Array, DataType, Table

    row = {"id": Array([-1], DataType.int64()), "quantity": Array([1], DataType.int32())}
    write_deltalake(table, Table.from_pydict(row), mode="append", schema_mode="merge")
