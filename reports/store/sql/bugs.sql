-- Bugs: their triage, their state in a campaign, and what is learnt of a mismatch later.

-- name: apply_triage
-- The latest decision holds. A bug's own decisions outrank those inherited from an alias.
WITH decisions AS MATERIALIZED (SELECT * FROM notes WHERE duplicate_of IS NOT bug)
UPDATE bug SET status = due.status, duplicate_of = due.duplicate_of, link = due.link FROM (
  SELECT id, coalesce(last.status, 'open') AS status, last.duplicate_of,
    (SELECT nullif(link, '') FROM decisions WHERE bug = id AND link IS NOT NULL
      ORDER BY inherited, at DESC, link LIMIT 1) AS link
  FROM bug LEFT JOIN (
    SELECT *, row_number() OVER (PARTITION BY bug ORDER BY inherited, at DESC, status) AS place
    FROM decisions WHERE status IS NOT NULL
  ) last ON last.bug = id AND place = 1
  WHERE bug.status != 'open' OR bug.link IS NOT NULL OR id IN (SELECT bug FROM decisions)
) due
WHERE due.id = bug.id
  AND (due.status, due.duplicate_of, due.link) IS NOT (bug.status, bug.duplicate_of, bug.link);

UPDATE bug SET title = due.title
FROM (SELECT bug AS retitled, title, max(at || uid) FROM triage WHERE title IS NOT NULL GROUP BY bug) due
WHERE id = retitled AND bug.title != due.title;

-- A merge or a join can make bugs duplicates of each other, which would hide them all. In
-- such a cycle the oldest decision gives way, and its bug is open again.
WITH RECURSIVE decision AS MATERIALIZED (
  SELECT id, b.duplicate_of, max(at) AS at
  FROM notes n JOIN bug b ON b.id = n.bug AND b.duplicate_of = n.duplicate_of GROUP BY id
), chain (start, at, next) AS (
  SELECT id, at, duplicate_of FROM decision
  UNION
  SELECT start, chain.at, duplicate_of FROM chain JOIN decision d ON d.id = next
  WHERE (d.at, d.id) > (chain.at, start)
)
UPDATE bug SET status = 'open', duplicate_of = NULL WHERE id IN (SELECT start FROM chain WHERE next = start);

-- name: add_triage
INSERT INTO triage (bug, at, status, duplicate_of, note, link, title)
VALUES (:bug, :now, :status, :duplicate_of, :note, :link, :title);

-- name: is_duplicate
SELECT duplicate_of AS other FROM bug WHERE id = :duplicate_of AND status = 'duplicate';

-- name: bugs
SELECT id, title, cause, op, kind, iif(listed AND status = 'open', 'known', status) AS status,
  titled != '' AS reduced, established != '' AS established, finding, hits, change,
  listed AND change IN ('fixed', 'still fixed') AS stale,
  coalesce((SELECT id FROM mismatch WHERE uid = b.example AND bug = b.id),
    (SELECT id FROM mismatch WHERE bug = b.id ORDER BY demerit, size, uid LIMIT 1)) AS example
FROM changes JOIN bug b ON id = bug WHERE campaign = :campaign AND cause NOT GLOB 'check: *'
ORDER BY hits DESC, (SELECT sum(hits) FROM sighting WHERE bug = b.id) DESC, id;

-- name: unreduced
-- A reduction that ran out of time goes on from its best case. A campaign gives a mismatch three
-- turns, but a hang only one, since each of its candidates costs a timeout. The bug with the most
-- unexplained hits is the likeliest to hold a new cause, but each reduction that it has had divides
-- that by four. With each that leads back to an established bug, twice as many of its doubtful hits
-- must gather for the next. What is unportable is no fault, and comes last.
WITH here AS MATERIALIZED (
  SELECT started, family, stack FROM campaign c JOIN device d ON d.id = device WHERE c.id = :campaign
), earlier AS (
  SELECT (SELECT coalesce(original, m.id) FROM mismatch m JOIN device d ON d.id = device
    WHERE bug = b.id AND d.stack = here.stack ORDER BY demerit, size, uid LIMIT 1)
  FROM here JOIN bug b USING (family)
  WHERE :due AND established = '' AND status != 'invalid' AND created < started
    AND b.id IN (SELECT bug FROM replays WHERE campaign = :campaign AND reproduced)
), reduction AS MATERIALIZED (
  SELECT s.cause AS began, r.bug AS ended
  FROM mismatch r JOIN mismatch o ON o.id = r.original JOIN signature s ON s.id = o.signature
  WHERE r.campaign = :campaign AND r.proven
), example AS (
  SELECT m.id, bug, hits, m.kind, established != '' AS doubted,
    established = '' AND (titled != '' OR bug IN (SELECT bug FROM imported)) AS inherited,
    (SELECT count(*) FROM mismatch WHERE original = m.id AND first_seen >= iif(titled = '', '', started)) AS turns,
    (SELECT count(*) FROM reduction WHERE iif(established = '', began = b.cause, ended = b.id)) AS repeats,
    sum(hits) OVER (PARTITION BY bug) AS waiting,
    (SELECT id FROM mismatch WHERE original = m.id AND NOT given_up ORDER BY id DESC LIMIT 1) AS best,
    row_number() OVER (PARTITION BY bug ORDER BY m.id NOT IN earlier, kernel != 0x7fffffffffffffff, demerit, size, m.id) AS place
  FROM here, mismatch m JOIN bug b ON b.id = bug
  WHERE m.id IN (SELECT id FROM mismatch WHERE campaign = :campaign UNION SELECT * FROM earlier)
    AND original IS NULL AND NOT given_up AND NOT proven
)
SELECT coalesce(best, id) AS id FROM example
WHERE NOT (:due AND turns >= iif(kind = 'hang', 1, 3)) AND NOT (:provisional AND doubted)
  AND NOT (:due AND doubted AND 4 * waiting < 1 << min(repeats, 60))
ORDER BY kind = 'unportable', doubted, NOT (inherited AND place = 1),
  1.0 * waiting / (1 << 2 * min(place + turns + repeats + (SELECT count(*) FROM mismatch
    WHERE campaign = :campaign AND bug = example.bug AND given_up), 30)) DESC, example.id;

-- name: unexplained
SELECT m.id FROM mismatch m JOIN bug b ON b.id = bug
WHERE campaign = :campaign AND original IS NULL AND NOT proven AND (established = '' OR filed < established)
ORDER BY established != '', m.id;

-- name: give_up
UPDATE mismatch SET given_up = 1 WHERE id = :id;

-- name: add_neighbour
INSERT OR REPLACE INTO neighbour VALUES (:mismatch, :change, :now, :fails, :case_text, :source);

-- name: neighbours
SELECT change, fails, case_text, source FROM neighbour WHERE mismatch = :mismatch ORDER BY rowid;

-- name: add_replay
INSERT INTO replay (mismatch, bug, campaign, device, at, runs, failures, same_configuration)
VALUES (:mismatch, (SELECT bug FROM mismatch WHERE id = :mismatch), nullif(:campaign, 0), :device,
  :now, :runs, :failures,
  (SELECT configuration(family, environment), compiler FROM mismatches WHERE id = :mismatch)
    IS (SELECT configuration(family, environment), compiler FROM device WHERE id = :device));
-- A mismatch that had never failed again now has a failure rate.
UPDATE mismatch SET runs = :runs, failures = :failures, confirmed = :now
WHERE id = :mismatch AND failures = 0 AND :failures > 0;

-- name: failed_under
-- The first release did not record the versions of compilers.
SELECT 1 FROM device
WHERE (family, driver, build_id) = (:family, :driver, :build_id) AND compiler_version IN ('', :compiler_version)
  AND id IN (SELECT device FROM mismatch WHERE bug = :bug UNION SELECT device FROM replay WHERE bug = :bug AND failures);
