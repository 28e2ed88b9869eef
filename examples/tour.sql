-- A tour of Silt. Run it with: silt sql examples/tour.sql --echo
-- It keeps to a schema of its own, which it makes afresh each time.
DROP SCHEMA IF EXISTS tour CASCADE;
CREATE SCHEMA tour;
USE tour;

-- A table is a folder with a log. Version 0 says what the table is, and has no data.
CREATE TABLE lighthouses (id INT NOT NULL, name STRING, range_km DOUBLE);
SELECT commitInfo.operation, protocol.minReaderVersion, metaData.schemaString IS NOT NULL AS has_schema
FROM json.`dbfs:/tour.db/lighthouses/_delta_log/00000000000000000000.json`;

-- Each write is one commit. Four inserts make four Parquet files.
INSERT INTO lighthouses VALUES (1, 'Skerry Point', 31);
INSERT INTO lighthouses VALUES (2, 'Shale Head', 24);
INSERT INTO lighthouses VALUES (3, 'North Stack', 40);
INSERT INTO lighthouses VALUES (4, 'Gull Rock', 18);

-- Files never change. The update writes two new ones and retires the two that held its rows.
UPDATE lighthouses SET range_km = range_km + 5 WHERE name LIKE 'S%';

-- So six files exist, of which four are live, and history has versions 0 to 5.
%fs ls dbfs:/tour.db/lighthouses
DESCRIBE DETAIL lighthouses;
DESCRIBE HISTORY lighthouses;

-- Retired files stay until VACUUM, so every version can still be read.
SELECT name, before.range_km AS at_version_4, after.range_km AS now
FROM lighthouses VERSION AS OF 4 AS before JOIN lighthouses AS after USING (name)
ORDER BY name;

-- A partitioned table, made from a query. Version 0 stays readable after an append.
CREATE TABLE passages PARTITIONED BY (year) AS
SELECT * FROM VALUES (1, 2024, 410), (3, 2024, 988), (1, 2025, 433) AS t(lighthouse, year, ships);
INSERT INTO passages VALUES (1, 2026, 455), (3, 2026, 1021);
SELECT * FROM passages@v0 ORDER BY year, lighthouse;

-- A filter on the partition column reads one partition of the three.
EXPLAIN EXTENDED SELECT * FROM passages WHERE year = 2025;

-- MERGE updates and inserts in one commit.
MERGE INTO passages AS t
USING (VALUES (1, 2026, 460), (4, 2026, 97)) AS s(lighthouse, year, ships)
ON t.lighthouse = s.lighthouse AND t.year = s.year
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

SELECT name, sum(ships) AS ships
FROM passages JOIN lighthouses ON lighthouse = id
GROUP BY name
ORDER BY ships DESC;
