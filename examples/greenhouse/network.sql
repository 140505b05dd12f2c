-- A greenhouse with 24 motes in six rows of four, ten metres apart, and a gateway at one end.
CREATE TABLE places AS
  SELECT CAST(4 * line + seat AS INT) AS mote, 10 * line + 10 AS x, 10 * seat AS y
  FROM UNNEST([0, 1, 2, 3, 4, 5]) AS a(line), UNNEST([1, 2, 3, 4]) AS b(seat);
INSERT INTO system.nodes (name, type, x, y) SELECT mote, 'mica2', x, y FROM places;
CREATE NODE gateway WITH (type = 'gateway', x = 0, y = 25);
CREATE LINK gateway TO base;

-- A radio reaches 15 metres, and loses more packets the farther they go.
INSERT INTO system.links (sender, receiver, delivery)
  SELECT a.name, b.name, 1 - (pow(a.x - b.x, 2) + pow(a.y - b.y, 2)) / 500
  FROM system.nodes AS a, system.nodes AS b
  WHERE a.type = 'mica2' AND a.name <> b.name AND pow(a.x - b.x, 2) + pow(a.y - b.y, 2) <= 225;

-- Each row of motes replays the first three hours of the four real ones in ../heat.
CREATE STREAM readings (ts TIMESTAMP, mote INT, temperature DOUBLE) WITH (node_column = 'mote', interval = '5s');
INSERT INTO readings
  SELECT TIMESTAMP '2010-05-09 00:00:00' + (reading - 1) * 5s, mote, temperature
  FROM 'examples/heat/data.csv' JOIN places ON (mote - 1) % 4 + 1 = mote_id
  WHERE reading <= 2160;

CREATE STREAM climate AS
  SELECT window_end, avg(temperature) AS mean, max(temperature) AS peak FROM readings [TUMBLING 5 MINUTES];
CREATE VIEW used AS
  SELECT sum(transmissions) AS transmissions, round(sum(radio_joules), 1) AS radio_joules, round(min(lifetime_days)) AS first_battery_days
  FROM system.simulation WHERE lifetime_days IS NOT NULL;
