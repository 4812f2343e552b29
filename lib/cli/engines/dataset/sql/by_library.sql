-- The library or program that calls the codec.
SELECT library, count(DISTINCT service) AS services, sum(time_ns) AS time_ns,
       sum(uncompressed_bytes) AS uncompressed_bytes,
       sum(compressed_bytes) AS compressed_bytes, sum(cpu_ns) AS cpu_ns,
       CASE WHEN min(clock) < max(clock) THEN 'mixed' ELSE min(clock) END AS clock
FROM activity
GROUP BY library
ORDER BY sum(cost_ns) DESC NULLS LAST, library NULLS LAST
LIMIT 20;
