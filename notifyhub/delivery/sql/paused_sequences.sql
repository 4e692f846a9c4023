-- Which of these runs belong to a paused sequence, and since when. No run is read if none is paused.
SELECT run.id, sequence, paused_at
FROM sequences_sequencerun AS run JOIN sequences_sequencepause USING (sequence)
WHERE run.id = ANY(%(ids)s::uuid[]) AND EXISTS (SELECT FROM sequences_sequencepause)
