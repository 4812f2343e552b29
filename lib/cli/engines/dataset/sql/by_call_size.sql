-- Time is not kept by size, so each site goes by its mean call, in powers of four.
SELECT CAST(power(4, ceil(log2(greatest(uncompressed_bytes / calls, 64)) / 2 - 1e-9)) AS BIGINT) AS up_to_bytes,
       sum(time_ns) AS time_ns, CAST(round(sum(calls)) AS BIGINT) AS calls,
       sum(uncompressed_bytes) AS uncompressed_bytes,
       sum(compressed_bytes) AS compressed_bytes, sum(cpu_ns) AS cpu_ns,
       CASE WHEN min(clock) < max(clock) THEN 'mixed' ELSE min(clock) END AS clock
FROM activity
WHERE calls >= 1
GROUP BY 1
ORDER BY 1;
