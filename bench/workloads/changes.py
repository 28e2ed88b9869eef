"""delta-rs's side of the workloads that change rows."""

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable
from orders import on_orders, opened, rows_of


def upsert(name):
    def work(table, folder, _rows):
        source = DeltaTable(f"{folder}/{name}").to_pyarrow_table()
        # Its docs advise a predicate that prunes the target. Not streaming the source lets it derive one too.
        lowest = pc.min(source["id"]).as_py()
        table.merge(
            source,
            f"t.id = s.id AND t.id >= {lowest}",
            source_alias="s",
            target_alias="t",
            streamed_exec=False,
        ).when_matched_update_all().when_not_matched_insert_all().execute()

    return on_orders(work)


update_row = on_orders(
    lambda table, _, rows: table.update({"quantity": "99"}, predicate=f"id = {rows // 2}")
)
update_column = on_orders(lambda table, *_: table.update({"quantity": "quantity + 1"}))
merge_clustered = upsert("clustered")
merge_scattered = upsert("scattered")
merge_mostly_same = upsert("mostly_same")
delete_clustered = on_orders(
    lambda table, _, rows: table.delete(f"id >= {rows // 2} AND id < {rows // 2 + rows // 100}")
)
delete_scattered = on_orders(lambda table, *_: table.delete("id % 100 = 7"))


def change_feed(folder, _scale, timed):
    table = opened(folder)
    with timed():
        feed = pa.table(table.load_cdf(starting_version=0, columns=["_change_type", "quantity"]))
        totals = feed.group_by("_change_type").aggregate([([], "count_all"), ("quantity", "sum")])
    return sorted(rows_of(totals))
