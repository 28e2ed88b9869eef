"""delta-rs's side of the workloads that change rows."""

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, QueryBuilder

ROWS = 10_000_000


def rows_of(reader):
    return [list(row.values()) for row in pa.table(reader).to_pylist()]


def change(work):
    def contender(folder, scale, timed):
        table = DeltaTable(f"{folder}/orders")
        with timed():
            work(table, folder, round(ROWS * scale))
        check = "SELECT count(*), sum(id), sum(quantity) FROM orders"
        return rows_of(QueryBuilder().register("orders", table).execute(check))

    return contender


def upsert(table, folder, _rows):
    source = DeltaTable(f"{folder}/source").to_pyarrow_table()
    # Its docs advise a predicate that prunes the target. Not streaming the source lets it derive one too.
    lowest = pc.min(source["id"]).as_py()
    table.merge(
        source,
        f"t.id = s.id AND t.id >= {lowest}",
        source_alias="s",
        target_alias="t",
        streamed_exec=False,
    ).when_matched_update_all().when_not_matched_insert_all().execute()


update_row = change(
    lambda table, _, rows: table.update({"quantity": "99"}, predicate=f"id = {rows // 2}")
)
update_column = change(lambda table, *_: table.update({"quantity": "quantity + 1"}))
merge_clustered = merge_scattered = merge_one_column = merge_small_files = change(upsert)
delete_clustered = change(
    lambda table, _, rows: table.delete(f"id >= {rows // 2} AND id < {rows // 2 + rows // 100}")
)
delete_scattered = change(lambda table, *_: table.delete("id % 100 = 7"))


def change_feed(folder, _scale, timed):
    table = DeltaTable(f"{folder}/orders")
    with timed():
        feed = pa.table(table.load_cdf(starting_version=0, columns=["_change_type", "quantity"]))
        totals = feed.group_by("_change_type").aggregate([([], "count_all"), ("quantity", "sum")])
    return sorted(rows_of(totals))
