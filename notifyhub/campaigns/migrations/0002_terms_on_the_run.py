from django.db import migrations, models

TERMS = ("channels", "apps", "lifetime", "deadline", "goes_stale", "collapse_key")
COPY_TERMS = f"""
    UPDATE delivery_run AS run
    SET ({", ".join(TERMS)}) = ({", ".join(f"expansion.{name}" for name in TERMS)}),
        producer_id = (SELECT producer_id FROM campaigns_campaign WHERE id = run.campaign_id)
    FROM campaigns_expansion AS expansion
    WHERE expansion.run_id = run.id
"""


class Migration(migrations.Migration):
    dependencies = [("campaigns", "0001_initial"), ("delivery", "0002_queue")]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="zone",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.RunSQL([COPY_TERMS]),
        *(migrations.RemoveField("expansion", name) for name in TERMS),
    ]
