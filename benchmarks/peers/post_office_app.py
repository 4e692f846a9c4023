"""django-post-office: `send_many` queues rendered emails, and `send_queued` sends and logs them."""

import logging
import os
import sys

import django
import environ
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.template import Context

from benchmarks.peers import letter

BATCH = 2000  # its default of 100 would fork and connect twenty times as often


def configure(threads: int) -> None:
    settings.configure(
        INSTALLED_APPS=["post_office"],
        DATABASES={"default": environ.Env().db()},
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
        EMAIL_HOST=os.environ["SMTP_HOST"],
        EMAIL_PORT=int(os.environ["SMTP_PORT"]),
        POST_OFFICE={"BATCH_SIZE": BATCH, "THREADS_PER_PROCESS": threads},
    )
    django.setup()
    call_command("migrate", verbosity=0)


def main(processes: int, threads: int) -> None:
    configure(threads)
    from post_office import mail

    logging.disable(logging.INFO)
    for count in map(int, sys.stdin):
        print("ready", flush=True)
        input()
        for start in range(0, count, BATCH):
            mail.send_many([_email(user) for user in range(count)[start : start + BATCH]])
        while mail.get_queued().exists():
            connection.close()
            mail.send_queued(processes)
            connection.close()  # its forked processes have closed it at the server
        print("done", flush=True)


def _email(user: int) -> dict[str, object]:
    fields = Context({"name": f"User {user}", "headline": "Spring sale", "code": "SPRING"})
    subject, text, html = (template.render(fields) for template in letter.compiled())
    return {
        "recipients": [f"user{user}@example.com"],
        "sender": letter.SENDER,
        "subject": subject,
        "message": text,
        "html_message": html,
    }


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
