"""What the workloads on the table `orders` share."""

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

ROWS = 10_000_000


def rows_of(reader):
    return [list(row.values()) for row in pa.table(reader).to_pylist()]


def query(table, sql):
    return rows_of(QueryBuilder().register("orders", table).execute(sql))


def totals(location):
    sql = "SELECT count(*), sum(id), sum(quantity), sum(shop) FROM orders"
    return query(DeltaTable(location), sql)[0]


def opened(folder):
    table = DeltaTable(f"{folder}/orders")
    query(table, "SELECT max(id + 1) FROM orders WHERE id < 10")
    return table


def on_orders(work):
    def contender(folder, scale, timed):
        table = opened(folder)
        with timed():
            work(table, folder, round(ROWS * scale / 1000) * 1000)
        return totals(f"{folder}/orders")

    return contender
