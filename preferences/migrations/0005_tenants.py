import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("preferences", "0004_destinations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tenant",
            fields=[
                ("id", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("name", models.CharField(blank=True, max_length=255)),
                ("attributes", models.JSONField(blank=True, default=dict)),
                ("email_from", models.CharField(blank=True, max_length=500)),
                (
                    "choices",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Its people's defaults, by category, then channel.",
                    ),
                ),
                ("clearing", models.BooleanField(default=False, editable=False)),
                ("deleted_at", models.DateTimeField(editable=False, null=True)),
                ("live", models.BooleanField(default=True, editable=False)),
                ("quiet_end", models.TimeField(blank=True, null=True)),
                ("quiet_start", models.TimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="TenantPreferences",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "choices",
                    models.JSONField(
                        blank=True, default=dict, help_text="By category, then channel."
                    ),
                ),
                (
                    "unsubscribed",
                    models.BooleanField(default=False, help_text="From all its marketing."),
                ),
                ("quiet_start", models.TimeField(blank=True, null=True)),
                ("quiet_end", models.TimeField(blank=True, null=True)),
                ("paused_until", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="addressoptout",
            name="address_opt_out_once",
        ),
        migrations.AddField(
            model_name="addressoptout",
            name="tenant",
            field=models.CharField(blank=True, db_default="", default="", max_length=100),
        ),
        migrations.AddField(
            model_name="consentchange",
            name="tenant",
            field=models.CharField(blank=True, db_default="", default="", max_length=100),
        ),
        migrations.AddIndex(
            model_name="tenant",
            index=models.Index(
                condition=models.Q(("clearing", True)), fields=["id"], name="tenant_clearing"
            ),
        ),
        migrations.AddConstraint(
            model_name="addressoptout",
            constraint=models.UniqueConstraint(
                fields=("address_hash", "channel", "category", "tenant"),
                name="address_opt_out_once",
            ),
        ),
        migrations.AddField(
            model_name="tenantpreferences",
            name="recipient",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tenant_preferences",
                to="preferences.recipient",
            ),
        ),
        migrations.AddField(
            model_name="tenantpreferences",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="preferences.tenant",
            ),
        ),
        migrations.AddIndex(
            model_name="tenantpreferences",
            index=models.Index(fields=["tenant", "recipient"], name="tenant_preferences_people"),
        ),
        migrations.AddConstraint(
            model_name="tenantpreferences",
            constraint=models.UniqueConstraint(
                fields=("recipient", "tenant"), name="tenant_preferences_once"
            ),
        ),
    ]
