SET asof_loop_join_threshold = 0;
CREATE MACRO wide(path) AS TABLE SELECT epoch_ms(ts) AS ts, sensor, temp, hum, volt FROM read_csv(path, auto_detect = false, header = true, escape = '"',
  columns = {site: 'TEXT', sensor: 'BIGINT', ts: 'BIGINT', counter: 'BIGINT', hum: 'DOUBLE', temp: 'DOUBLE', volt: 'DOUBLE',
    alarm: 'TEXT', firmware: 'TEXT', rssi: 'INT', hops: 'INT', x: 'DOUBLE', y: 'DOUBLE', z: 'DOUBLE', lux: 'INT', co2: 'INT',
    door: 'BOOLEAN', hpa: 'DOUBLE', channel: 'INT', status: 'TEXT'});
CREATE VIEW readings AS FROM wide('readings.csv');
CREATE VIEW readings_million AS FROM wide('million.csv');
CREATE VIEW readings_json AS SELECT * REPLACE (epoch_ms(ts) AS ts) FROM read_ndjson('readings.jsonl',
  columns = {ts: 'BIGINT', sensor: 'BIGINT', temp: 'DOUBLE', hum: 'DOUBLE', volt: 'DOUBLE'});
CREATE VIEW readings_parquet AS FROM 'readings.parquet';
CREATE VIEW positions AS SELECT * REPLACE (epoch_ms(ts) AS ts) FROM read_csv('positions.csv', auto_detect = false, header = true,
  columns = {ts: 'BIGINT', sensor: 'BIGINT', zone: 'BIGINT'});
