from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from preferences.consent import Origin
from preferences.models import ConsentChange, Recipient
from preferences.recipients import edit_recipients, patch_in_memory


def test_two_writers_who_create_the_same_users_keep_both_edits(transactional_db):
    user_ids = {str(n) for n in range(50)}
    both_found_nobody = Barrier(2, timeout=30)

    def write(name):
        def edit(recipient):
            if recipient.pk is None and recipient.external_id == "0":
                both_found_nobody.wait()
            attributes = recipient.attributes | {name: "yes"}
            patch = {"attributes": attributes, "preferences": {"unsubscribed": True}}
            return patch_in_memory(recipient, patch, Origin(name, "import"))

        try:
            return edit_recipients(user_ids, edit)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(write, ["a", "b"]))

    assert sorted((len(r.created), len(r.changed)) for r in results) == [(0, 50), (50, 0)]
    assert Recipient.objects.filter(attributes={"a": "yes", "b": "yes"}).count() == 50
    assert ConsentChange.objects.count() == 50
