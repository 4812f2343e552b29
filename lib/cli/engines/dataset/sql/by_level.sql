-- The levels that take most time.
SELECT codec, level, sum(time_ns) AS time_ns,
       sum(uncompressed_bytes) AS uncompressed_bytes,
       sum(compressed_bytes) AS compressed_bytes, sum(cpu_ns) AS cpu_ns,
       CASE WHEN min(clock) < max(clock) THEN 'mixed' ELSE min(clock) END AS clock
FROM activity
WHERE direction = 'compress'
GROUP BY codec, level
ORDER BY sum(cost_ns) DESC NULLS LAST, codec, level NULLS LAST
LIMIT 20;
