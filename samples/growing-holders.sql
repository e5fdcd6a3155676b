-- The holders that grow, across a fleet. `holders` is a view of every holders.parquet; docs/sharing.md makes it.
-- A JVM is known by the --name of its exports. A holder that a dump does not list counts as empty there.
WITH dumps AS (SELECT DISTINCT dump, taken FROM holders),
series AS (
  SELECT d.dump, d.taken, n.holder, coalesce(h.retained_bytes, 0) AS bytes
  FROM dumps d
  JOIN (SELECT DISTINCT dump, holder FROM holders) n ON n.dump = d.dump
  LEFT JOIN holders h ON h.dump = d.dump AND h.taken = d.taken AND h.holder = n.holder
),
steps AS (
  SELECT dump, holder, bytes - lag(bytes) OVER (PARTITION BY dump, holder ORDER BY taken) AS growth FROM series
),
jvms AS (
  SELECT dump, holder, sum(growth) AS growth, min(growth) AS least FROM steps GROUP BY dump, holder
)
SELECT holder, count(*) AS jvms, sum(growth) AS grown_bytes
FROM jvms
WHERE least > 0
GROUP BY holder
ORDER BY grown_bytes DESC
LIMIT 20
