-- The time that samples showed to be wasted. For tiny inputs and context churn it is an upper bound.
WITH places AS (
    SELECT service, coalesce(function, library) AS function, codec, sum(time_ns) AS site_ns,
           sum(already_compressed_ns) AS already_compressed, sum(incompressible_ns) AS incompressible,
           sum(failed_calls_ns) AS failed_calls, sum(tiny_inputs_ns) AS tiny_inputs,
           sum(context_churn_ns) AS context_churn, sum(repeated_input_ns) AS repeated_input
    FROM activity
    GROUP BY 1, 2, 3)
SELECT replace(kind, '_', '-') AS kind, service, function, codec, wasted_ns, site_ns
FROM places
UNPIVOT (wasted_ns FOR kind IN (already_compressed, incompressible, failed_calls, tiny_inputs,
                                context_churn, repeated_input))
WHERE wasted_ns > 0 AND wasted_ns >= site_ns / 100
ORDER BY wasted_ns DESC, kind, service NULLS LAST, function NULLS LAST, codec
LIMIT 10;
