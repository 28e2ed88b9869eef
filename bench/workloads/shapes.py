"""delta-rs's side of the scan of each data shape."""

from orders import opened, query

SCANS = {
    "wide": "sum(c0 + c99 + c195)",
    "nested": "sum(address.geo.cell + array_length(items))",
    "long-strings": "sum(octet_length(body))",
    "skewed": "count(DISTINCT customer)",
}


def scan(total):
    def contender(folder, _scale, timed):
        table = opened(folder)
        sql = f"SELECT shop, count(*), CAST({total} AS BIGINT) FROM orders GROUP BY shop ORDER BY shop"
        with timed():
            return query(table, sql)

    return contender


wide, nested, long_strings, skewed = map(scan, SCANS.values())
