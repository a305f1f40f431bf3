-- The views, which are what users query. They are made afresh whenever the schema's version is
-- raised, so a change here needs a new version. They may call only SQLite's own functions.

-- name: views

DROP VIEW IF EXISTS campaigns;
CREATE VIEW campaigns AS
SELECT c.id, started, label, seed, d.name AS device, driver, kernels, trials, lane_results, seconds,
  updated, state, message, shard, shards, attempts, undefined, steps, lanes,
  (SELECT coalesce(sum(hits), 0) FROM sighting WHERE campaign = c.id) AS hits,
  (SELECT coalesce(sum(mismatches), 0) FROM sighting WHERE campaign = c.id) AS mismatches,
  (SELECT count(*) FROM sighting WHERE campaign = c.id) AS bugs,
  stack, family, platform, build_id, environment, version, profile, settings,
  compiler, compiler_version
FROM campaign c JOIN device d ON d.id = c.device;

DROP VIEW IF EXISTS mismatches;
CREATE VIEW mismatches AS
SELECT m.id, campaign, bug, d.name AS device, driver, kind, op, type, width, shape,
  fn, scope, mask_class, shape_class,
  (SELECT name FROM signature WHERE id = m.signature) AS signature,
  nullif(kernel, 0x7fffffffffffffff) AS kernel, original, hits, first_seen, last_seen, trials, runs, failures, survival, proven,
  stack, family, platform, build_id, environment, compiler, compiler_version
FROM mismatch m JOIN device d ON d.id = m.device;

DROP VIEW IF EXISTS details;
CREATE VIEW details AS
SELECT mismatch, step, line, reason, rule, rule_source, assumption, options, log, while_compiling,
  observation, expected, observed, wrong, mapping, case_text, source, seconds, module, entry,
  needs, component, user_kernel
FROM evidence;

DROP VIEW IF EXISTS lanes;
CREATE VIEW lanes AS
SELECT mismatch, lane.key AS lane,
  CASE substr(states, lane.key + 1, 1) WHEN '-' THEN 'absent' WHEN 'e' THEN 'exact'
    WHEN 'c' THEN 'chosen' WHEN 'b' THEN 'bounded' ELSE 'unspecified' END AS state,
  lane.value AS expected, json_extract(observed, '$[' || lane.key || ']') AS observed,
  lane.key IN (SELECT value FROM json_each(wrong)) AS wrong
FROM evidence, json_each(expected) AS lane;

DROP VIEW IF EXISTS bugs;
CREATE VIEW bugs AS
SELECT id, title, kind, device, op, hits, first_seen, last_seen,
  iif(status = 'open' AND fixed, 'fixed', status) AS status, driver, family, cause,
  reduced, mismatches, example, duplicate_of, link,
  coalesce(blamed, (SELECT component FROM evidence WHERE mismatch = example),
    iif(family = 'lanewise reference', 'the compiler or lanewise', NULL),
    -- Only a reduction asks the reference whether the front end's output was right.
    (SELECT compiler || ' or driver' FROM mismatch m JOIN device d ON d.id = m.device
      WHERE m.id = example AND NOT established AND m.kind != 'unportable' AND compiler NOT IN ('', 'driver')),
    'driver') AS component,
  established, conditions,
  (SELECT coalesce(workaround, change) FROM cure WHERE bug = id AND passes ORDER BY place LIMIT 1) AS workaround,
  finding, fixed,
  CASE
    WHEN fixed THEN iif(last_change = 'still fixed' OR superseded AND last_change = 'fixed', 'still fixed', 'fixed')
    WHEN last_change IN ('fixed', 'still fixed') THEN 'came back'
    WHEN superseded THEN 'unchecked'
    ELSE last_change
  END AS latest_change
FROM (
  -- `last_check` is the latest campaign that hit or replayed the bug. A later one supersedes it.
  SELECT *, (SELECT change FROM changes WHERE campaign = last_check AND bug = id) AS last_change,
    EXISTS (SELECT 1 FROM campaign c, campaign later JOIN device d ON d.id = later.device
      WHERE c.id = last_check AND later.started > c.updated AND d.family = checked.family
        AND later.kernels > 0 AND later.profile IS NOT NULL
        AND NOT (c.shards > 1 AND later.seed = c.seed)) AS superseded
  FROM (
    SELECT b.id, title, kind, d.name AS device, op, hits, first_seen, last_seen, status,
      driver, b.family, cause, titled != '' AS reduced, mismatches,
      coalesce((SELECT id FROM mismatch WHERE uid = b.example AND bug = b.id),
        (SELECT id FROM mismatch WHERE bug = b.id ORDER BY demerit, size, uid LIMIT 1)) AS example,
      duplicate_of, link, blamed, established != '' AS established, conditions, finding,
      coalesce((SELECT NOT reproduced FROM replays
        WHERE bug = b.id AND at > last_seen AND family = b.family AND (reproduced OR same_configuration)
        ORDER BY at DESC LIMIT 1), 0) AS fixed,
      coalesce((SELECT campaign FROM replays
        WHERE bug = b.id AND at > last_seen AND campaign NOT NULL AND (reproduced OR same_configuration)
        ORDER BY at DESC LIMIT 1), latest) AS last_check
    FROM (
      SELECT bug, sum(hits) AS hits, sum(mismatches) AS mismatches,
        min(first_seen) AS first_seen, max(last_seen) AS last_seen,
        (SELECT campaign FROM (SELECT campaign, max(last_seen) FROM sighting WHERE bug = s.bug)) AS latest
      FROM sighting s GROUP BY bug
    ) seen
    JOIN bug b ON b.id = seen.bug JOIN campaign c ON c.id = latest JOIN device d ON d.id = c.device
  ) checked
);

DROP VIEW IF EXISTS cures;
CREATE VIEW cures AS
SELECT bug, change, passes, place, workaround FROM cure JOIN bug b ON b.id = bug WHERE heir IS NULL;

DROP VIEW IF EXISTS aliases;
CREATE VIEW aliases AS
SELECT id AS alias, heir AS bug FROM bug WHERE heir IS NOT NULL;

DROP VIEW IF EXISTS sightings;
CREATE VIEW sightings AS
SELECT bug, campaign, d.name AS device, driver, hits, mismatches, first_seen, last_seen
FROM sighting JOIN campaign c ON c.id = campaign JOIN device d ON d.id = c.device;

DROP VIEW IF EXISTS signatures;
CREATE VIEW signatures AS
SELECT campaign, signature, coalesce(caused, (SELECT bug FROM mismatch WHERE id = first)) AS bug,
  caused IS NOT NULL AS reduced, hits, mismatches, first_seen, last_seen
FROM (
  SELECT campaign, s.name AS signature, min(m.id) AS first, sum(hits) AS hits, count(*) AS mismatches,
    min(first_seen) AS first_seen, max(last_seen) AS last_seen,
    (SELECT bug FROM mismatch JOIN bug b ON b.id = bug WHERE signature = s.id AND filed != '' AND titled != ''
      ORDER BY filed LIMIT 1) AS caused
  FROM mismatch m JOIN signature s ON s.id = m.signature
  WHERE original IS NULL GROUP BY campaign, m.signature
);

DROP VIEW IF EXISTS notes;
CREATE VIEW notes AS
SELECT coalesce(b.heir, b.id) AS bug, at, t.status,
  (SELECT coalesce(heir, id) FROM bug WHERE id = t.duplicate_of) AS duplicate_of,
  note, t.link, b.heir IS NOT NULL AS inherited, t.title
FROM triage t JOIN bug b ON b.id = t.bug;

DROP VIEW IF EXISTS versions;
CREATE VIEW versions AS
SELECT mismatch, bug, at, part, place, version, d.name AS device, driver, v.runs, v.failures,
  iif(problem IS NULL, v.failures > 0, NULL) AS fails, problem
FROM version v JOIN mismatch m ON m.id = mismatch JOIN device d ON d.id = v.device;

DROP VIEW IF EXISTS neighbours;
CREATE VIEW neighbours AS
SELECT mismatch, bug, change, fails, case_text, source
FROM neighbour JOIN mismatch m ON m.id = mismatch;

DROP VIEW IF EXISTS replays;
CREATE VIEW replays AS
SELECT mismatch, bug, campaign, at, d.name AS device, driver, family, runs, failures,
  failures > 0 AS reproduced, same_configuration
FROM replay JOIN device d ON d.id = replay.device;

DROP VIEW IF EXISTS changes;
CREATE VIEW changes AS
-- A pass under another configuration says nothing about the bug.
WITH telling AS NOT MATERIALIZED (SELECT * FROM replays WHERE reproduced OR same_configuration)
SELECT campaign, bug, hits, CASE
    WHEN passed IS NULL AND (told_apart OR hits > 0 AND NOT seen_before) THEN 'new'
    WHEN hits = 0 AND failures IS NULL THEN iif(passed, 'fixed', 'unchecked')
    WHEN hits = 0 AND failures = 0 THEN iif(was_fixed, 'still fixed', 'fixed')
    WHEN was_fixed THEN 'came back'
    WHEN failures > 0 AND failures < runs THEN 'flaky'
    ELSE 'still there'
  END AS change, passed IS NOT NULL AS listed
FROM (
  SELECT c.id AS campaign, b.id AS bug,
    coalesce((SELECT hits FROM sighting WHERE bug = b.id AND campaign = c.id), 0) AS hits,
    -- What another shard of the same run met first is still new.
    EXISTS (SELECT 1 FROM sighting JOIN campaign o ON o.id = campaign
      WHERE bug = b.id AND first_seen < c.started
        AND NOT (c.shards > 1 AND o.shard != c.shard AND (o.seed, o.shards, o.label) IS (c.seed, c.shards, c.label))
    ) AS seen_before,
    -- The campaign found that hits which were counted under another bug have a cause of their own.
    b.created BETWEEN c.started AND c.updated AND EXISTS (
      SELECT 1 FROM sighting JOIN campaign o ON o.id = campaign WHERE bug = b.id AND o.updated < c.started
        AND first_seen < b.created) AS told_apart,
    (SELECT max(passed) FROM listed WHERE campaign = c.id
      AND bug IN (SELECT b.id UNION ALL SELECT id FROM bug WHERE heir = b.id)) AS passed,
    (SELECT sum(runs) FROM telling WHERE bug = b.id AND campaign = c.id) AS runs,
    (SELECT sum(failures) FROM telling WHERE bug = b.id AND campaign = c.id) AS failures,
    (SELECT failures = 0
        AND at > (SELECT max(last_seen) FROM sighting WHERE bug = b.id AND first_seen < c.started)
      FROM telling WHERE bug = b.id AND family = b.family AND at < c.started
      ORDER BY at DESC, failures DESC LIMIT 1) AS was_fixed
  FROM campaign c JOIN device d ON d.id = c.device JOIN bug b ON b.family = d.family
  WHERE EXISTS (SELECT 1 FROM sighting WHERE bug = b.id)
    OR b.heir IS NULL AND EXISTS (SELECT 1 FROM listed WHERE bug = b.id AND campaign = c.id)
);

DROP VIEW IF EXISTS coverage;
CREATE VIEW coverage AS
SELECT campaign, op, fn, scope, type, mask_class, shape_class, width, steps FROM covered;

DROP VIEW IF EXISTS forms;
CREATE VIEW forms AS
SELECT c.id AS campaign, op, fn, scope, type, supported,
  (SELECT coalesce(sum(steps), 0) FROM covered v
    WHERE (v.campaign, v.op, v.fn, v.scope, v.type) = (c.id, f.op, f.fn, f.scope, f.type)) AS steps
FROM campaign c JOIN form f ON f.device = c.device;

DROP VIEW IF EXISTS shards;
CREATE VIEW shards AS
WITH RECURSIVE due (seed, label, shards, shard) AS (
  SELECT DISTINCT seed, label, shards, 0 FROM campaign WHERE shards > 1
  UNION ALL SELECT seed, label, shards, shard + 1 FROM due WHERE shard + 1 < shards
)
SELECT due.seed, due.label, due.shard, due.shards, c.id AS campaign,
  coalesce(state, 'missing') AS state, message
FROM due LEFT JOIN campaign c
  ON (c.seed, c.shards, c.shard) = (due.seed, due.shards, due.shard) AND c.label IS due.label;
