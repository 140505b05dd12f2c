SELECT window_end AS ended, sensor, avg(temp) AS mean, max(temp) AS hi
FROM HOP(TABLE readings, DESCRIPTOR(ts), INTERVAL '60' SECOND, INTERVAL '10' MINUTE)
GROUP BY sensor, window_start, window_end;
