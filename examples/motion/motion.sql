CREATE TYPE frame (pixels BLOB);
CREATE TYPE choice (camera INT, motion DOUBLE, pixels BLOB);
CREATE TRANSFORMER busier (door frame, yard frame) RETURNS choice FROM 'bin/motion.wasm';

-- Each camera has four pixels. Somebody passes the door, and then a van fills the yard.
CREATE STREAM door OF frame;
CREATE STREAM yard OF frame;
INSERT INTO door VALUES
  ('2026-01-01 08:00:00', from_hex('10101010')), ('2026-01-01 08:00:02', from_hex('80801010')),
  ('2026-01-01 08:00:04', from_hex('80101010')), ('2026-01-01 08:00:06', from_hex('10101010'));
INSERT INTO yard VALUES
  ('2026-01-01 08:00:01', from_hex('40404040')), ('2026-01-01 08:00:03', from_hex('404040F0')),
  ('2026-01-01 08:00:05', from_hex('F0F0F0F0')), ('2026-01-01 08:00:07', from_hex('F0F0F0F2'));

SELECT ts, camera, motion, hex(pixels) AS pixels FROM busier(door, yard);
