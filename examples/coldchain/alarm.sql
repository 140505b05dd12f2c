-- Each fridge publishes {"ts": "…", "temp": 4.1} to fridges/NAME/temp.
CREATE STREAM IF NOT EXISTS fridges (
  ts TIMESTAMP, fridge TEXT FROM TOPIC 2, temp DOUBLE,
  PRIMARY KEY (fridge, ts)
) WITH (connector = 'mqtt', url = 'tcp://localhost:1883', topic = 'fridges/+/temp', retention = '90d');

CREATE OR REPLACE SINK alarms WITH (connector = 'http', url = 'http://localhost:9000/alarms');

-- An open door is no alarm: a fridge must be above 8 °C for 15 minutes. It is well again below 7 °C.
CREATE QUERY IF NOT EXISTS too_warm AS INSERT INTO alarms
  SELECT ts, fridge, temp, sustained(temp > 8, 15min, temp < 7) OVER (PARTITION BY fridge ORDER BY ts) AS alarm
  FROM fridges QUALIFY alarm IS NOT NULL;

-- A fridge that has said nothing for 20 minutes may have lost its power.
CREATE QUERY IF NOT EXISTS gone_silent AS INSERT INTO alarms
  DSTREAM(SELECT DISTINCT window_end AS ts, fridge, 'silent' AS alarm FROM fridges [RANGE 20 MINUTES]);
