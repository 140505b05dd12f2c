-- Every reading goes to the base.
SET placement = 'forward';
COPY (SIMULATE climate) TO 'bin/forward.csv';
SELECT 'forward' AS placement, * FROM used;

-- The planner chooses.
SET placement = 'best';
COPY (SIMULATE climate) TO 'bin/best.csv';
SELECT 'best' AS placement, * FROM used;
visualize network TO 'bin/greenhouse.svg';
