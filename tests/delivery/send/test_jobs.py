from notifyhub.delivery.send.jobs import Job

RELEASED_ORDER = [
    *("delivery", "notification", "recipient", "type", "catalog", "now", "address", "device"),
    *("suppressions", "owners", "route", "silent", "digest", "unsubscribe_url"),
]


def test_a_job_takes_its_positional_arguments_as_in_release_0_1_0():
    job = Job(*RELEASED_ORDER)

    assert [getattr(job, name) for name in RELEASED_ORDER] == RELEASED_ORDER
    assert (job.inherited, job.provider) == ((), None)
