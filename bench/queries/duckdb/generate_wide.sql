-- Readings of another shape: 700 sensors with numbers for names, which report out of turn, times in milliseconds
-- since 1970, one temperature in twenty missing, longer numbers, and twenty columns, of which some are quoted.
CREATE MACRO noise(i, salt) AS hash(2000000000000 + i * 32 + salt) % 1000000 / 1e6;
CREATE MACRO sensor(i) AS (40000 + 13 * ((i * 211 + i // 700 * 37) % 700))::BIGINT;
CREATE MACRO instant(i, step) AS 1767225600000 + i * step;

CREATE TABLE readings AS
  SELECT ['Hall, north', 'Lab "2"', 'roof'][1 + i % 3] AS site, sensor(i) AS sensor, instant(i, 2) AS ts, i AS counter,
         round(30 + 40 * noise(i, 3), 3) AS hum,
         if(noise(i, 6) < 0.05, NULL, round(20 + 5 * sin(i / 500000 + sensor(i)) + 2 * noise(i, 1) + if(noise(i, 2) < 0.01, 15, 0), 6)) AS temp,
         round(2.4 + 0.6 * noise(i, 4), 2) AS volt, if(noise(i, 7) < 0.9, NULL, 'low') AS alarm, 'v2.' || i % 4 AS firmware,
         -(noise(i, 8) * 90)::INT AS rssi, (noise(i, 9) * 9)::INT AS hops, round(noise(i, 10), 2) AS x, round(noise(i, 11), 2) AS y,
         round(noise(i, 12), 2) AS z, (noise(i, 13) * 900)::INT AS lux, (noise(i, 14) * 900)::INT AS co2, i % 2 = 0 AS door,
         round(990 + 30 * noise(i, 15), 1) AS hpa, i % 16 AS channel, 'ok' AS status
  FROM range(getvariable('row_count')) r(i);
COPY readings TO 'readings.csv' (FORCE_QUOTE (site, firmware, status));
COPY readings TO 'readings.jsonl';
COPY (SELECT * REPLACE (epoch_ms(ts) AS ts) FROM readings) TO 'readings.parquet';

COPY (SELECT instant(i, 20) AS ts, sensor(i) AS sensor, (noise(i, 5) * 50)::INT AS zone
      FROM range(getvariable('row_count') // 10) r(i)) TO 'positions.csv';

COPY (SELECT * REPLACE (epoch_ms(ts) AS ts) FROM readings ORDER BY sensor, counter) TO 'sorted.csv' (FORCE_QUOTE (site, firmware, status));

COPY (SELECT * REPLACE (instant(counter // 32, 1) AS ts, counter * 7919 % 1000000 AS sensor) FROM readings ORDER BY counter)
  TO 'million.csv' (FORCE_QUOTE (site, firmware, status));
