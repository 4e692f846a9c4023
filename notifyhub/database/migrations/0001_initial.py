from django.db import migrations

# A plan is made anew after five seconds: one for an empty table may not suit a full one.
PREPARE_BY_INDEX = """
CREATE FUNCTION prepare_by_index(wanted text, query text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    note text := 'notifyhub.' || wanted;
    moment float8 := date_part('epoch', statement_timestamp());
    settings text := set_config('enable_seqscan', 'off', true)
        || set_config('enable_bitmapscan', 'off', true)
        || set_config('random_page_cost', '1', true)
        || set_config('plan_cache_mode', 'force_generic_plan', true);
BEGIN
    IF abs(moment - nullif(current_setting(note, true), '')::float8) < 5 THEN
        RETURN;
    END IF;
    -- A rollback forgets the note, and keeps the statement.
    IF EXISTS (SELECT FROM pg_prepared_statements WHERE name = wanted) THEN
        EXECUTE format('DEALLOCATE %I', wanted);
    END IF;
    EXECUTE format('PREPARE %I AS %s', wanted, query);
    PERFORM set_config(note, moment::text, false);
END
$$
"""


class Migration(migrations.Migration):
    initial = True

    operations = [migrations.RunSQL([PREPARE_BY_INDEX], "DROP FUNCTION prepare_by_index")]
