"""delta-rs's side of the maintenance workloads."""

import json
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, WriterProperties, write_deltalake
from orders import on_orders

REMOVED_FILES = 100_000
PARTITIONS = 100
# Its OPTIMIZE would otherwise change the codec.
SNAPPY = WriterProperties(compression="SNAPPY")


compact = on_orders(lambda table, *_: table.optimize.compact(writer_properties=SNAPPY))
z_order = on_orders(
    lambda table, *_: table.optimize.z_order(["customer", "price"], writer_properties=SNAPPY)
)


def removed_files(folder, scale, _timed):
    root = Path(folder, "orders")
    rows = pa.table({"id": range(PARTITIONS), "shop": range(PARTITIONS)})
    write_deltalake(root, rows, partition_by=["shop"])
    with (root / "_delta_log" / f"{1:020}.json").open("w") as commit:
        for index in range(round(REMOVED_FILES * scale)):
            path = f"shop={index % PARTITIONS}/part-{index:032}.parquet"
            (root / path).write_bytes(b"PAR1")
            remove = {"path": path, "deletionTimestamp": 1, "dataChange": True}
            print(json.dumps({"remove": remove}), file=commit)


def vacuum(folder, _scale, timed):
    with timed():
        DeltaTable(f"{folder}/orders").vacuum(
            retention_hours=0,
            enforce_retention_duration=False,
            dry_run=False,
            full=True,
        )
    return len(list(Path(folder, "orders").glob("*/part-*.parquet")))
