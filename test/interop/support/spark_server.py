"""Runs SQL on Delta Spark for the tests. Prints its port, and stops when its input closes."""

import glob
import json
import logging
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pyspark.sql import SparkSession

SETTINGS = {
    "spark.driver.extraClassPath": ":".join(glob.glob(f"{sys.argv[1]}/*.jar")),
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    " -XX:ReservedCodeCacheSize=512m -Duser.timezone=UTC",
    "spark.driver.memory": "3g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
    # On tables of a few rows, compiling code costs more than it saves.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.adaptive.enabled": "false",
}


def answer(session, statement):
    try:
        frame = session.sql(statement)
        fields = frame.schema.fields
        rows = []
        if fields:
            names = [f"c{index}" for index in range(len(fields))]
            texts = [f"CAST({name} AS STRING)" for name in names]
            rows = [list(row) for row in frame.toDF(*names).selectExpr(*texts).collect()]
        return {
            "names": [field.name for field in fields],
            "types": [field.dataType.simpleString() for field in fields],
            "rows": rows,
        }
    except Exception as error:  # noqa: BLE001 - any failure is an answer to compare
        condition = error.getCondition() if hasattr(error, "getCondition") else None
        return {"error": condition or type(error).__name__, "message": str(error)[:1500]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = self.server.spark.newSession()
        # Delta reads some settings from the thread's active session.
        session._jvm.SparkSession.setActiveSession(session._jsparkSession)
        answers = []
        for statement in request["statements"]:
            answers.append(answer(session, statement))
            if "error" in answers[-1] and request["stopOnError"]:
                break
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answers).encode())

    def log_message(self, *_):
        pass


def main():
    # Failures are answers here, and PySpark would log each one with its stack.
    logging.disable(logging.ERROR)
    with tempfile.TemporaryDirectory() as warehouse:
        settings = {**SETTINGS, "spark.sql.warehouse.dir": warehouse}
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(f"port {server.server_port}", flush=True)
        sys.stdin.read()
        server.spark.stop()


main()
