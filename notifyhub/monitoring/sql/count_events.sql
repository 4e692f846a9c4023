-- Count events by minute and by what they say.
SELECT date_bin('1 minute', at, 'epoch'), kind, provider, result, code, status, reason, count(*)
FROM ({events}) AS event
GROUP BY 1, 2, 3, 4, 5, 6, 7
