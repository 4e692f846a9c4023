from django.db import connection
from django.test.utils import CaptureQueriesContext
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from notifyhub.celery import app
from notifyhub.core import scheduler
from notifyhub.core.scheduler import Scheduler


def test_a_change_is_asked_for_once_a_second_and_then_noticed(transactional_db, monkeypatch):
    class Clock:
        now = 100.0
        monotonic = classmethod(lambda cls: cls.now)

    monkeypatch.setattr(scheduler, "time", Clock)
    beat = Scheduler(app)
    beat._finalize.cancel()  # it would write to the database when the process ends
    Clock.now += 1
    assert "tick" in beat.schedule

    hourly = IntervalSchedule.objects.create(every=1, period="hours")
    PeriodicTask.objects.create(name="new", task="new", interval=hourly)
    Clock.now += 0.9
    with CaptureQueriesContext(connection) as queries:
        assert "new" not in beat.schedule
    assert not queries
    Clock.now += 0.2
    assert "new" in beat.schedule
