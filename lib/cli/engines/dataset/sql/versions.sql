-- Who still runs which version of a codec.
SELECT codec, codec_version, count(DISTINCT service) AS services, count(DISTINCT host) AS hosts,
       sum(uncompressed_bytes) AS uncompressed_bytes
FROM totals
GROUP BY codec, codec_version
ORDER BY codec, codec_version NULLS LAST;
