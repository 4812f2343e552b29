-- The ready views, over a view stored_TABLE of each table's files. Like the queries beside it, this
-- runs on DuckDB and on Spark.

-- Exports from different machines may hold the same rows. Of a profile's copies, one batch counts.
CREATE TEMPORARY VIEW chosen_batches AS
SELECT profile_id, min(batch_id) AS batch_id FROM stored_profiles GROUP BY profile_id;

CREATE TEMPORARY VIEW profiles AS
SELECT * FROM stored_profiles SEMI JOIN chosen_batches USING (profile_id, batch_id);

CREATE TEMPORARY VIEW modules AS SELECT DISTINCT * FROM stored_modules;
CREATE TEMPORARY VIEW frames AS SELECT DISTINCT * FROM stored_frames;
CREATE TEMPORARY VIEW stacks AS SELECT DISTINCT * FROM stored_stacks;

CREATE TEMPORARY VIEW sites AS
SELECT site_id, stack_id, codec, direction, level, window_log, workers, flags, program, library,
       function, first(labels) AS labels
FROM stored_sites
GROUP BY ALL;

CREATE TEMPORARY VIEW totals AS
SELECT t.*, p.service, p.host, p.tags
FROM stored_totals t JOIN profiles p ON t.profile_id = p.profile_id AND t.batch_id = p.batch_id;

CREATE TEMPORARY VIEW site_values AS
SELECT v.*, p.service, p.host, p.tags
FROM stored_site_values v JOIN profiles p ON v.profile_id = p.profile_id AND v.batch_id = p.batch_id;

CREATE TEMPORARY VIEW activity AS
SELECT * FROM site_values JOIN sites USING (site_id);

-- A call may lie in a later hour than its profile, so this does not go by the profiles.
CREATE TEMPORARY VIEW calls AS
SELECT c.*, s.codec, s.direction, s.level, s.program
FROM stored_calls c
SEMI JOIN (SELECT profile_id, min(batch_id) AS batch_id FROM stored_calls GROUP BY profile_id) chosen
    ON c.profile_id = chosen.profile_id AND c.batch_id = chosen.batch_id
LEFT JOIN sites s ON c.site_id = s.site_id;

-- Exact calls and bytes beside estimated time, for adding up by what both know.
CREATE TEMPORARY VIEW totals_and_time AS
SELECT service, host, start, codec, direction, calls, uncompressed_bytes, compressed_bytes,
       CAST(NULL AS BIGINT) AS time_ns
FROM totals
UNION ALL
SELECT service, host, start, codec, direction, 0, 0, 0, time_ns FROM activity;
