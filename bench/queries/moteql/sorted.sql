SELECT window_start, sensor, count(*) AS n, avg(temp) AS mean, min(temp) AS lo, max(temp) AS hi
FROM 'sorted.csv' [TUMBLING 1 MINUTE] GROUP BY sensor;
