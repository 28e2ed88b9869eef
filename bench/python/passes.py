"""What the query engines share."""


def time_queries(trial, open_tables, run, queries, is_warm):
    """Times the first pass, with opening the tables, or else the second."""

    def run_all(context):
        return [run(context, query) for query in queries]

    if is_warm:
        context = open_tables()
        run_all(context)
    with trial.timed():
        return run_all(context if is_warm else open_tables())
