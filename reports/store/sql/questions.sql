-- What `list`, `show` and the report ask. A column named "NAME json" is given as the value it spells.

-- name: chosen
-- The start of a question about the mismatches that pass the filters.
WITH chosen_device AS (
  SELECT id FROM device
  WHERE instr(lower(driver), lower(coalesce(:driver, '')))
    AND (:device IS NULL OR lower(:device) = stack OR instr(
      lower(name || char(10) || platform || char(10) || family),
      lower(iif(:device LIKE stack || ':%', substr(:device, length(stack) + 2), :device))))
), chosen AS NOT MATERIALIZED (
  SELECT id, bug FROM mismatch
  WHERE (:type IS NULL OR type = :type) AND (:op IS NULL OR op = :op) AND (:fn IS NULL OR fn = :fn)
    AND (:scope IS NULL OR scope = :scope) AND (NOT :campaign OR campaign = :campaign)
    AND (:since IS NULL OR last_seen >= :since) AND (:until IS NULL OR first_seen < :until || '~')
    AND (coalesce(:device, :driver) IS NULL OR +device IN chosen_device)
), chosen_bug AS (
  SELECT id FROM bug
  WHERE coalesce(kind = :kind, 1) AND coalesce(id = :bug, 1) AND (coalesce(:status, :change) IS NULL
    OR id IN (SELECT id FROM bugs WHERE coalesce(status = :status, 1) AND (:change IS NULL OR latest_change = :change)))
)

-- name: by_news
-- The end of a question about bugs. The news comes first: new, came back, fixed.
ORDER BY CASE
    WHEN status = 'invalid' OR status = 'duplicate' OR latest_change = 'still fixed' THEN 6
    WHEN latest_change = 'new' AND status = 'open' THEN 1
    WHEN latest_change = 'came back' THEN 2
    WHEN latest_change = 'fixed' THEN 3
    WHEN status = 'open' THEN 4
    ELSE 5
  END, kind = 'unportable', hits DESC, id
LIMIT coalesce(nullif(:limit, 0), -1);

-- name: list_bugs
SELECT * FROM bugs
WHERE +id IN chosen_bug AND (
  coalesce(:type, :op, nullif(:campaign, 0), :since, :until, :device, :driver) IS NULL
  OR +id IN (SELECT bug FROM chosen))

-- name: list_mismatches
SELECT v.* FROM chosen CROSS JOIN mismatches v USING (id) WHERE +chosen.bug IN chosen_bug
ORDER BY chosen.id DESC LIMIT coalesce(nullif(:limit, 0), -1);

-- name: list_campaigns
SELECT v.* FROM campaign c JOIN campaigns v USING (id)
WHERE c.device IN chosen_device AND :campaign IN (0, c.id)
  AND coalesce(c.updated >= :since, 1) AND coalesce(c.started < :until || '~', 1)
ORDER BY c.started DESC, c.id DESC LIMIT coalesce(nullif(:limit, 0), -1);

-- name: bug
SELECT *, iif(established, (SELECT coalesce(sum(hits), 0) FROM mismatch WHERE bug = :bug AND NOT proven), 0) AS doubtful
FROM bugs WHERE id = :bug;

-- name: mismatch_details
SELECT v.*, title, status, seed, label, step, line, reason, rule, rule_source, assumption, options,
  log, while_compiling, observation, observed_type, of_cells, launch, work_group, turn, states,
  expected AS "expected json", observed AS "observed json", wrong AS "wrong json",
  mapping AS "mapping json", case_text AS "case", source, module, entry, needs, component,
  user_kernel AS "user_kernel json",
  (SELECT id FROM mismatch WHERE original = v.id ORDER BY size, id DESC LIMIT 1) AS reduced
FROM mismatches v JOIN evidence ON mismatch = v.id JOIN bug b ON b.id = v.bug
  JOIN campaign c ON c.id = campaign
WHERE v.id = :mismatch;

-- name: bug_devices
SELECT bug, d.name AS device, driver, sum(hits) AS hits, sum(campaigns) AS campaigns,
  min(first_seen) AS first_seen, max(last_seen) AS last_seen
FROM (
  SELECT bug, device, sum(hits) AS hits, count(*) AS campaigns, min(first_seen) AS first_seen,
    max(last_seen) AS last_seen
  FROM sighting CROSS JOIN campaign c ON c.id = campaign
  WHERE bug BETWEEN coalesce(:bug, '') AND coalesce(:bug, '~') GROUP BY bug, device
) JOIN device d ON d.id = device
GROUP BY bug, d.name, driver ORDER BY bug, first_seen;

-- name: bug_notes
SELECT * FROM notes WHERE coalesce(bug = :bug, 1) ORDER BY at;

-- name: bug_cures
SELECT * FROM cures WHERE coalesce(bug = :bug, 1) ORDER BY bug, place;

-- name: bug_neighbours
SELECT bug, mismatch, change, fails, case_text AS "case"
FROM neighbour n CROSS JOIN mismatch m ON m.id = mismatch WHERE coalesce(bug = :bug, 1)
ORDER BY mismatch, fails DESC, n.rowid;

-- name: bug_replays
-- The latest replay of each bug on each device and driver.
SELECT bug, mismatch, max(at) AS at, d.name AS device, driver, runs, failures
FROM (
  SELECT rowid AS last, max(at) FROM replay
  WHERE bug BETWEEN coalesce(:bug, '') AND coalesce(:bug, '~') GROUP BY bug, device
) JOIN replay r ON r.rowid = last JOIN device d ON d.id = r.device
GROUP BY bug, d.name, driver ORDER BY at;

-- name: bad_shards
SELECT CAST(seed AS TEXT) AS seed, label, shard, shards, campaign, state, message FROM shards
WHERE state != 'finished' ORDER BY label, seed, shard;

-- name: report_bugs
SELECT *, (SELECT campaign FROM (SELECT campaign, min(first_seen) FROM sighting WHERE bug = id))
  AS first_campaign
FROM bugs

-- name: report_examples
-- The best example of the foremost bugs, with texts cut short and 1,024 lanes or cells from `start`.
WITH shown AS MATERIALIZED (
  SELECT example, coalesce(json_extract(wrong, '$[0]'), 0) / 1024 * 1024 AS start FROM (
    SELECT example FROM bugs
    ORDER BY latest_change IN ('new', 'came back') IS NOT 1, status != 'open', NOT reduced, hits DESC, id LIMIT 500
  ) JOIN evidence ON mismatch = example
)
SELECT v.*, step, line, reason, rule, rule_source, assumption, options, while_compiling, observation,
  component, observed_type, of_cells, start, length(states) AS count, substr(states, start + 1, 1024) AS states,
  (SELECT json_group_array(value) FROM json_each(expected) WHERE key - start BETWEEN 0 AND 1023)
    AS "expected json",
  (SELECT json_group_array(value) FROM json_each(observed) WHERE key - start BETWEEN 0 AND 1023)
    AS "observed json",
  (SELECT json_group_array(value - start) FROM json_each(wrong) WHERE value - start < 1024)
    AS "wrong json",
  json_array_length(wrong) AS wrong_count, mapping AS "mapping json",
  iif(json_valid(user_kernel), json_object('grid', user_kernel -> 'grid', 'arguments', (
    SELECT json_group_array(json_remove(value, '$.bytes', '$.expected', '$.observed', '$.demands', '$.tolerances'))
    FROM json_each(user_kernel, '$.arguments') WHERE type = 'object')), NULL) AS "user_kernel json",
  substr(log, 1, 20000) AS log, substr(case_text, 1, 20000) AS "case", substr(source, 1, 20000) AS source,
  max(length(log) > 20000 IS 1, length(case_text) > 20000 IS 1, length(source) > 20000 IS 1) AS cut
FROM shown CROSS JOIN mismatches v ON v.id = example JOIN evidence ON mismatch = example;

-- name: report_campaigns
SELECT id, started, label, CAST(seed AS TEXT) AS seed, shard, shards, device, driver, state, message,
  platform, kernels, trials, lane_results, seconds, hits, bugs
FROM campaigns ORDER BY started, id;

-- name: latest
-- The start of a question about the latest run on each of the latest devices: all its shards.
WITH last AS (
  SELECT id, device, driver, seed, label, shards, max(started) AS started
  FROM campaigns WHERE kernels > 0 GROUP BY device, driver ORDER BY started DESC LIMIT 12
), latest AS MATERIALIZED (
  SELECT last.id AS run, c.id AS campaign, max(c.started)
  FROM last JOIN campaigns c USING (device, driver, seed, shards)
  WHERE c.label IS last.label AND c.kernels > 0 GROUP BY run, shard
)

-- name: report_forms
SELECT run, op, fn, scope, json_group_object(type, supported) AS "types json" FROM (
  SELECT run, op, fn, scope, type, max(supported) AS supported
  FROM (SELECT DISTINCT run, c.device FROM latest JOIN campaign c ON c.id = campaign) JOIN form USING (device)
  GROUP BY run, op, fn, scope, type
) GROUP BY run, op, fn, scope;

-- name: report_coverage
-- One row for each operation, function and scope of a campaign, with its steps by each class.
SELECT run, op, fn, scope, (
  WITH mine AS NOT MATERIALIZED (
    SELECT * FROM covered c WHERE (c.campaign, c.op, c.fn, c.scope) = (f.campaign, f.op, f.fn, f.scope))
  SELECT json_object(
    'type', json((SELECT json_group_object(type, n) FROM (SELECT type, sum(steps) AS n FROM mine GROUP BY 1))),
    'mask', json((SELECT json_group_object(mask_class, n) FROM (SELECT mask_class, sum(steps) AS n FROM mine GROUP BY 1))),
    'shape', json((SELECT json_group_object(shape_class, n) FROM (SELECT shape_class, sum(steps) AS n FROM mine GROUP BY 1))),
    'width', json((SELECT json_group_object(width || '', n) FROM (SELECT width, sum(steps) AS n FROM mine GROUP BY 1))))
  ) AS "steps json"
FROM latest JOIN (
  SELECT DISTINCT campaign, op, fn, scope FROM covered WHERE campaign IN (SELECT campaign FROM latest)
) f USING (campaign);
