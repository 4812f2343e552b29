-- Time and bytes for each codec and direction.
SELECT codec, direction, sum(time_ns) AS time_ns, sum(calls) AS calls,
       sum(uncompressed_bytes) AS uncompressed_bytes,
       sum(compressed_bytes) AS compressed_bytes, sum(cpu_ns) AS cpu_ns,
       CASE WHEN min(clock) < max(clock) THEN 'mixed' ELSE min(clock) END AS clock
FROM totals_and_time
GROUP BY codec, direction
ORDER BY sum(cost_ns) DESC NULLS LAST, codec, direction;
