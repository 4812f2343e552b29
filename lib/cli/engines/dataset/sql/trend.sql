-- By hour, or by day if there are more than two days.
WITH span AS (SELECT max(start) > min(start) + INTERVAL 2 DAY AS is_long FROM profiles)
SELECT CAST(CASE WHEN is_long THEN date_trunc('day', start) ELSE date_trunc('hour', start) END AS STRING) AS period,
       sum(time_ns) AS time_ns, sum(calls) AS calls,
       sum(uncompressed_bytes) AS uncompressed_bytes,
       sum(compressed_bytes) AS compressed_bytes, sum(cpu_ns) AS cpu_ns,
       CASE WHEN min(clock) < max(clock) THEN 'mixed' ELSE min(clock) END AS clock
FROM totals_and_time CROSS JOIN span
GROUP BY 1
ORDER BY 1;
