"""The work that delta-rs does by itself. PyArrow is left out, as it would add to the memory."""

from deltalake import DeltaTable, QueryBuilder, WriterProperties, write_deltalake
from passes import time_queries

# Its OPTIMIZE would otherwise change the codec.
SNAPPY = WriterProperties(compression="SNAPPY")


def rows_of(builder, sql):
    columns = builder.execute(sql).read_all().columns
    return list(zip(*(column.to_pylist() for column in columns)))


# Starts its engine, as Silt's is started, before any clock.
rows_of(QueryBuilder(), "SELECT 1")


def opened(trial):
    orders = DeltaTable(trial.path("orders"))
    builder = QueryBuilder().register("orders", orders)
    rows_of(builder, "SELECT max(id + 1) FROM orders WHERE id < 10")
    return orders


def on_orders(work):
    def contender(trial, **args):
        orders = opened(trial)
        with trial.timed():
            work(orders, **args)

    return contender


update = on_orders(DeltaTable.update)
delete = on_orders(DeltaTable.delete)
compact = on_orders(lambda orders: orders.optimize.compact(writer_properties=SNAPPY))
z_order = on_orders(
    lambda orders, columns: orders.optimize.z_order(columns, writer_properties=SNAPPY)
)


def upsert(trial, source, predicate):
    orders = opened(trial)
    with trial.timed():
        rows = DeltaTable(trial.path(source)).scan()
        merge = orders.merge(rows, predicate, source_alias="s", target_alias="t")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()


def load(trial, partition_by):
    """Its own scan streams the Parquet files as fast as PyArrow's, and in less memory."""
    with trial.timed():
        rows = DeltaTable(trial.path("orders")).scan()
        write_deltalake(trial.path("copy"), rows, partition_by=partition_by or None)


def query(trial, tables, untimed, timed):
    def open_tables():
        builder = QueryBuilder()
        for name in tables:
            builder.register(name, DeltaTable(trial.path(name)))
        return builder

    return time_queries(trial, open_tables, rows_of, untimed, timed)


def checkpoint(trial):
    with trial.timed():
        DeltaTable(trial.path("events")).create_checkpoint()


def history(trial):
    with trial.timed():
        return list(DeltaTable(trial.path("events")).history())


def vacuum(trial):
    """A full one lists the folder, as Silt's and Spark's do."""
    with trial.timed():
        DeltaTable(trial.path("events")).vacuum(
            retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True
        )
