CREATE STREAM readings (ts TIMESTAMP, sensor INT, temp DOUBLE, hum DOUBLE, volt DOUBLE)
  WITH (path = 'readings.csv', lateness = '0s');
CREATE STREAM readings_json (ts TIMESTAMP, sensor INT, temp DOUBLE, hum DOUBLE, volt DOUBLE)
  WITH (path = 'readings.jsonl', lateness = '0s');
CREATE STREAM readings_parquet WITH (path = 'readings.parquet', lateness = '0s');
CREATE STREAM positions (ts TIMESTAMP, sensor INT, zone INT)
  WITH (path = 'positions.csv', lateness = '0s');
CREATE STREAM readings_million (ts TIMESTAMP, sensor INT, temp DOUBLE, hum DOUBLE, volt DOUBLE)
  WITH (path = 'million.csv', lateness = '0s');
