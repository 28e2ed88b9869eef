"""What the workloads on the table `orders` share."""

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder


def totals(folder):
    query = QueryBuilder().register("orders", DeltaTable(f"{folder}/orders"))
    reader = query.execute("SELECT count(*), sum(id), sum(shop) FROM orders")
    return list(pa.table(reader).to_pylist()[0].values())
