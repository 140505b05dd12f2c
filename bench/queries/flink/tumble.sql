SELECT window_start AS began, sensor, count(*) AS n, avg(temp) AS mean, min(temp) AS lo, max(temp) AS hi
FROM TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '60' SECOND)
GROUP BY sensor, window_start, window_end;
