CREATE STREAM readings (ts TIMESTAMP, mote INT, temp DOUBLE, fahrenheit DOUBLE AS (temp * 1.8 + 32), PRIMARY KEY (mote, ts))
  WITH (lateness = '10s', retention = '30d');
CREATE TABLE kinds (b BOOLEAN, i INT, d DOUBLE, t TEXT, x BLOB, ts TIMESTAMP, dur DURATION, j JSON, a DOUBLE[]);
CREATE TABLE rooms (mote INT PRIMARY KEY, room TEXT);
CREATE VIEW warm AS SELECT ts, mote FROM readings WHERE temp > 25;
query Smooth = Sense[stream=readings] -> EWMA[field=temp, gain=0.5];
CREATE NODE m1 WITH (type = 'telosb');
CREATE LINK m1 TO base;
SET @limit = 22;

CREATE STREAM minutes (ts TIMESTAMP, mote INT, n INT, mean DOUBLE, peak DOUBLE, middle DOUBLE, spread DOUBLE, kinds INT);
CREATE STREAM results (ts TIMESTAMP, query TEXT, v DOUBLE);
CREATE QUERY tumbling AS INSERT INTO minutes
  SELECT window_start, mote, count(*), avg(temp), max(temp), median(temp), round(stddev(temp), 6), count(DISTINCT temp)
  FROM readings [TUMBLING 1 MINUTE] GROUP BY mote;
CREATE QUERY hopping AS INSERT INTO results SELECT window_end, 'hopping', sum(temp) FROM readings [RANGE 2 MINUTES SLIDE 1 MINUTE];
CREATE QUERY counting AS INSERT INTO results SELECT window_end, 'counting', min(temp) FROM readings [PARTITION BY mote ROWS 3] GROUP BY mote;
CREATE QUERY sessions AS INSERT INTO results SELECT window_start, 'sessions', count(*) FROM readings [SESSION 45 SECONDS];
CREATE QUERY steps AS INSERT INTO results SELECT ts, 'steps', temp - lag(temp) OVER (PARTITION BY mote ORDER BY ts) FROM readings;
CREATE QUERY pairs AS INSERT INTO results SELECT a.ts, 'pairs', a.temp - b.temp
  FROM readings [NOW] a JOIN readings [PARTITION BY mote ROWS 1] b ON a.mote = b.mote + 1;
CREATE QUERY alarms AS INSERT INTO results SELECT ts, 'alarms in the ' || room, temp FROM readings JOIN rooms USING (mote) WHERE temp > @limit;

INSERT INTO kinds VALUES (true, -7, 0.1, 'µ', CAST('ab' AS BLOB), '2020-02-29 12:00:00.000000001', 90s, '{"a": 1}', [1, 2.5]),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rooms VALUES (1, 'hall'), (2, 'attic'), (3, 'shed');
DELETE FROM rooms WHERE mote = 3;
INSERT INTO readings VALUES ('2020-01-01 00:00:10', 1, 20), ('2020-01-01 00:00:20', 2, 30), ('2020-01-01 00:00:50', 1, 21),
  ('2020-01-01 00:01:10', 1, 23), ('2020-01-01 00:01:20', 2, 31), ('2020-01-01 00:01:35', 1, 24);
STOP QUERY steps;
CHECKPOINT;

-- What follows is only in the log.
ALTER TABLE rooms ADD COLUMN floor INT;
INSERT INTO rooms VALUES (2, 'loft', 3);
INSERT INTO kinds SELECT * FROM kinds;
INSERT INTO readings VALUES ('2020-01-01 00:01:30', 2, 32), ('2020-01-01 00:01:50', 1, 26);
