SELECT window_end, sensor, last(temp) AS latest, avg(temp) AS mean, min(temp) AS lo
FROM readings [RANGE 5 MINUTES] WHERE temp IS NOT NULL GROUP BY sensor HAVING last(temp) > avg(temp) + 10;
