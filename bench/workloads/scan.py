"""The peers' side of the grouped scan."""

GROUPED = """
SELECT store, count(*) AS orders, sum(quantity * price) AS revenue FROM sales
WHERE status != 'returned' GROUP BY store ORDER BY store
"""


def warm(query, timed):
    query()
    with timed():
        return query()


def delta_rs(folder, scale, timed):
    import pyarrow as pa
    from deltalake import DeltaTable, QueryBuilder

    builder = QueryBuilder().register("sales", DeltaTable(f"{folder}/sales"))
    result = warm(lambda: builder.execute(GROUPED).read_all(), timed)
    return [list(row.values()) for row in pa.table(result).to_pylist()]


def polars(folder, scale, timed):
    import polars as pl

    query = (
        pl.scan_delta(f"{folder}/sales")
        .filter(pl.col("status") != "returned")
        .group_by("store")
        .agg(orders=pl.len(), revenue=(pl.col("quantity") * pl.col("price")).sum())
        .sort("store")
    )
    return warm(lambda: query.collect(engine="streaming"), timed).rows()
