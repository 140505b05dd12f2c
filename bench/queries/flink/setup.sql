CREATE TABLE readings (ts TIMESTAMP(3), sensor STRING, temp DOUBLE, hum DOUBLE, volt DOUBLE, WATERMARK FOR ts AS ts)
  WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = 'rows.csv');
CREATE TABLE answer WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = 'parts') AS
