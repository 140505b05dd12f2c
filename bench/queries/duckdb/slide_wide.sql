SELECT ts AS window_end, sensor, temp AS latest, avg(temp) OVER w AS mean, min(temp) OVER w AS lo
FROM readings WHERE temp IS NOT NULL
WINDOW w AS (PARTITION BY sensor ORDER BY ts RANGE INTERVAL 299999999 MICROSECONDS PRECEDING)
QUALIFY latest > mean + 10;
