"""Generates large logs, and has delta-rs work on them."""

import json
import os
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder

LOOKUPS = 10
COMMITS = 10_000
SCHEMA = {
    "type": "struct",
    "fields": [
        {"name": name, "type": kind, "nullable": True, "metadata": {}}
        for name, kind in [("id", "long"), ("name", "string"), ("day", "integer")]
    ],
}
CREATION = [
    {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
    {
        "metaData": {
            "id": str(uuid.uuid4()),
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps(SCHEMA),
            "partitionColumns": ["day"],
            "configuration": {},
        }
    },
]


def existing_file(files, nth):
    return files * (nth + 1) // (LOOKUPS + 2)


def add_action(table, number, exists):
    ids = range(number * 10, number * 10 + 10)
    day = number // 1000
    path = f"day={day}/part-{uuid.uuid4()}.parquet"
    size = 1000
    if exists:
        os.makedirs(f"{table}/day={day}", exist_ok=True)
        rows = {"id": ids, "name": [f"event {id:09}" for id in ids]}
        pq.write_table(pa.table(rows), f"{table}/{path}")
        size = os.path.getsize(f"{table}/{path}")
    stats = {
        "numRecords": 10,
        "minValues": {"id": ids[0], "name": f"event {ids[0]:09}"},
        "maxValues": {"id": ids[-1], "name": f"event {ids[-1]:09}"},
        "nullCount": {"id": 0, "name": 0},
    }
    return {
        "add": {
            "path": path,
            "partitionValues": {"day": str(day)},
            "size": size,
            "modificationTime": 1_700_000_000_000 + number,
            "dataChange": True,
            "stats": json.dumps(stats, separators=(",", ":")),
        }
    }


def generate(folder, files, commits, checkpoint_at=None):
    table = f"{folder}/events"
    os.makedirs(f"{table}/_delta_log")
    existing = {existing_file(files, nth) for nth in range(LOOKUPS + 1)}
    for version in range(commits):
        info = {
            "timestamp": 1_700_000_000_000 + version,
            "operation": "WRITE",
            "operationParameters": {"mode": "Append"},
        }
        actions = [{"commitInfo": info}, *(CREATION if version == 0 else [])]
        for number in range(files * version // commits, files * (version + 1) // commits):
            actions.append(add_action(table, number, number in existing))
        with open(f"{table}/_delta_log/{version:020}.json", "w") as commit:
            commit.writelines(f"{json.dumps(action)}\n" for action in actions)
        if version == checkpoint_at:
            DeltaTable(table).create_checkpoint()


def generate_checkpointed(folder, files):
    """A checkpoint, and one commit after it with a thousandth of the files."""
    generate(folder, files, 1000, checkpoint_at=998)


def prepare_100k_files(folder, scale, timed):
    generate_checkpointed(folder, round(100_000 * scale))


def prepare_1m_files(folder, scale, timed):
    generate_checkpointed(folder, round(1_000_000 * scale))


def prepare_10k_commits(folder, scale, timed):
    generate(folder, round(COMMITS * scale), round(COMMITS * scale))


def prepare_history(folder, scale, timed):
    commits = round(COMMITS * scale)
    generate(folder, commits, commits, checkpoint_at=commits - 5)


def look_up(table, files, nth):
    id = existing_file(files, nth) * 10 + 3
    query = QueryBuilder().register("events", table)
    found = query.execute(f"SELECT id, name FROM events WHERE id = {id}").read_all()
    return pa.table(found).to_pylist()


def find_one_row(folder, files, timed):
    QueryBuilder().execute("SELECT 1").read_all()
    with timed():
        return look_up(DeltaTable(f"{folder}/events"), round(files), 5)


def open_100k_files(folder, scale, timed):
    return find_one_row(folder, 100_000 * scale, timed)


def open_1m_files(folder, scale, timed):
    return find_one_row(folder, 1_000_000 * scale, timed)


def open_10k_commits(folder, scale, timed):
    return find_one_row(folder, COMMITS * scale, timed)


def find_again(folder, scale, timed):
    files = round(1_000_000 * scale)
    table = DeltaTable(f"{folder}/events")
    look_up(table, files, LOOKUPS)
    with timed():
        return [look_up(table, files, nth) for nth in range(LOOKUPS)]


def checkpoint(folder, scale, timed):
    with timed():
        DeltaTable(f"{folder}/events").create_checkpoint()
    with open(f"{folder}/events/_delta_log/_last_checkpoint") as hint:
        version = json.load(hint)["version"]
    return [version, len(DeltaTable(f"{folder}/events").file_uris())]


def history(folder, scale, timed):
    with timed():
        entries = list(DeltaTable(f"{folder}/events", without_files=True).history())
    return [len(entries), entries[0]["version"], entries[0]["operation"]]
