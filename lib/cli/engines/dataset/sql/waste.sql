-- The ten largest findings. The others are summed by kind, in rows that name no place.
WITH places AS (
    SELECT kind, service, function, file, codec, is_upper_bound, sum(wasted_ns) AS wasted_ns,
           sum(site_ns) AS site_ns, sum(site_cost_ns) AS site_cost_ns,
           CASE WHEN min(clock) < max(clock) THEN 'mixed' ELSE min(clock) END AS clock
    FROM findings
    GROUP BY 1, 2, 3, 4, 5, 6),
ranked AS (
    SELECT *, row_number() OVER (ORDER BY wasted_ns DESC, kind, service NULLS LAST, function NULLS LAST,
                                          codec, file NULLS LAST) AS position
    FROM places)
SELECT kind, min(CASE WHEN position <= 10 THEN service END) AS service,
       min(CASE WHEN position <= 10 THEN function ELSE '(all others)' END) AS function,
       min(CASE WHEN position <= 10 THEN codec END) AS codec, sum(wasted_ns) AS wasted_ns,
       CASE WHEN is_upper_bound THEN 'upper bound' ELSE 'measured' END AS saving,
       sum(site_ns) AS site_ns, sum(site_cost_ns) AS site_cost_ns,
       CASE WHEN min(clock) < max(clock) THEN 'mixed' ELSE min(clock) END AS clock,
       min(CASE WHEN position <= 10 THEN file END) AS file
FROM ranked
GROUP BY kind, is_upper_bound, least(position, 11)
ORDER BY min(position);
