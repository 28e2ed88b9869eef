"""PyArrow's streaming CSV reader, which keeps memory bounded, feeding delta-rs."""

from deltalake import write_deltalake
from orders import totals
from pyarrow import csv


def from_csv(folder, _scale, timed):
    with timed():
        write_deltalake(f"{folder}/copy", csv.open_csv(f"{folder}/orders.csv"))
    return totals(f"{folder}/copy")
