SELECT time_bucket(INTERVAL 1 MINUTE, ts) AS window_start, sensor,
       count(*) AS n, avg(temp) AS mean, min(temp) AS lo, max(temp) AS hi
FROM readings_million GROUP BY ALL;
