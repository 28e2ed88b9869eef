"""delta-rs's side of the bulk loads. It streams its input, as its docs advise."""

import pyarrow.dataset as ds
from deltalake import write_deltalake
from orders import totals


def load(partition_by):
    def contender(folder, _scale, timed):
        with timed():
            source = ds.dataset(f"{folder}/parquet").scanner().to_reader()
            write_deltalake(f"{folder}/copy", source, partition_by=partition_by)
        return totals(f"{folder}/copy")

    return contender


plain = load(None)
partitioned = load(["shop"])
