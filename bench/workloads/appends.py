import math
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import CommitProperties, DeltaTable, write_deltalake

# By default delta-rs gives up after losing 15 races.
PATIENT = CommitProperties(max_commit_retries=100_000)


def append(table, number):
    ids = range(number * 10, number * 10 + 10)
    rows = {"id": list(ids), "name": [f"item {i}" for i in ids], "amount": [i / 4 for i in ids]}
    write_deltalake(table, pa.table(rows), mode="append", commit_properties=PATIENT)


def answer(folder):
    ids = DeltaTable(f"{folder}/t").to_pyarrow_table(columns=["id"])["id"]
    return [len(ids), pc.sum(ids).as_py()]


def one_writer(folder, scale, timed):
    table = DeltaTable(f"{folder}/t")
    with timed():
        for number in range(math.ceil(1000 * scale)):
            append(table, number)
    return answer(folder)


def threads(folder, scale, timed):
    own = threading.local()

    def work(number):
        if not hasattr(own, "table"):
            own.table = DeltaTable(f"{folder}/t")
        append(own.table, number)

    with timed(), ThreadPoolExecutor(64) as pool:
        list(pool.map(work, range(math.ceil(256 * scale))))
    return answer(folder)


def processes(folder, scale, timed):
    each = math.ceil(50 * scale)
    context = multiprocessing.get_context("fork")
    ready = context.Barrier(9)

    def work(writer):
        table = DeltaTable(f"{folder}/t")
        ready.wait()
        for number in range(each):
            append(table, writer * each + number)

    writers = [context.Process(target=work, args=(index,)) for index in range(8)]
    for writer in writers:
        writer.start()
    ready.wait()
    with timed():
        for writer in writers:
            writer.join()
    return answer(folder)
