CREATE STREAM motes WITH (connector = 'simulated', sensors = 20, interval = '100ms', node = 'gw');
query smooth = Sense[stream=motes] -> EWMA[field=temp, gain=0.2, by=mote, node="w1"];

CREATE STREAM seconds (ts TIMESTAMP, readings INT, temp DOUBLE);
CREATE QUERY each_second AS INSERT INTO seconds SELECT window_start, count(*), avg(temp) FROM smooth [TUMBLING 1 SECOND];
