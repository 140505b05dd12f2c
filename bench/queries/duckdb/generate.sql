-- 1,000 sensors each report once a second, a millisecond apart, so rows are in
-- time order and no two share a timestamp. One temperature in a hundred is a spike.
CREATE MACRO sensor(i) AS printf('s%06d', i % 1000);
CREATE MACRO instant(i, seconds) AS TIMESTAMP '2026-01-01' + to_milliseconds(i // 1000 * seconds * 1000 + i % 1000);
CREATE MACRO noise(i, salt) AS hash(1000000000000 + i * 16 + salt) % 1000000 / 1e6;

CREATE TABLE readings AS
  SELECT instant(i, 1) AS ts, sensor(i) AS sensor,
         round(20 + 5 * sin(i // 1000 / 900 + i % 1000) + 2 * noise(i, 1) + if(noise(i, 2) < 0.01, 15, 0), 2) AS temp,
         round(30 + 40 * noise(i, 3), 1) AS hum,
         round(2.4 + 0.6 * noise(i, 4), 3) AS volt
  FROM range(getvariable('row_count')) r(i);
COPY readings TO 'readings.csv';
COPY readings TO 'readings.jsonl';
COPY readings TO 'readings.parquet';

-- Each sensor gives its zone every ten seconds.
COPY (SELECT instant(i, 10) AS ts, sensor(i) AS sensor, (noise(i, 5) * 50)::INT AS zone
      FROM range(getvariable('row_count') // 10) r(i)) TO 'positions.csv';

COPY (FROM readings ORDER BY sensor, ts) TO 'sorted.csv';

-- A million sensors each report every 30 seconds.
COPY (SELECT TIMESTAMP '2026-01-01' + to_microseconds(rowid * 30) AS ts, printf('s%06d', rowid * 7919 % 1000000) AS sensor, temp, hum, volt
      FROM readings ORDER BY rowid) TO 'million.csv';
