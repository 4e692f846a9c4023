INSERT INTO delivery_tally (run_id, channel, name, amount)
SELECT %(run)s, %(channel)s, key, value::bigint FROM json_each_text(%(amounts)s)
