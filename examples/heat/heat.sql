-- Four TelosB motes report every 5 seconds. Which of them was heated, and when?
-- The file has no clock times, so they count from midnight on the day of the experiment.
CREATE STREAM motes (
  reading     INT,
  mote        INT FROM 'mote_id',
  temperature DOUBLE,
  label       INT,  -- 1 where the experimenters marked an event; only reported below
  ts          TIMESTAMP AS (TIMESTAMP '2010-05-09 00:00:00' + reading * 5s)
) WITH (path = 'examples/heat/data.csv');

-- A reading is hot if it is 2 °C above its mote's average of the last ten minutes.
CREATE STREAM hot AS
  SELECT mote, last(temperature) AS temperature, last(label) AS label
  FROM motes [RANGE 10 MINUTES]
  GROUP BY mote
  HAVING last(temperature) > avg(temperature) + 2;

-- Hot readings less than a minute apart are one event.
SELECT mote, window_start AS began, max(temperature) AS peak,
       count(*) AS hot_readings, sum(label) AS labelled
FROM hot [SESSION 1 MINUTE]
GROUP BY mote;
