"""What the query engines share."""

import functools


def time_queries(trial, open_tables, run, untimed, timed):
    """The tables are opened for the first query, whether that is timed or not."""
    context = functools.cache(open_tables)
    for sql in untimed:
        run(context(), sql)
    with trial.timed():
        return [run(context(), sql) for sql in timed]
