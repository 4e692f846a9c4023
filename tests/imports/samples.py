import io

from openpyxl import Workbook

from preferences.models import Recipient

FIELDS = ("name", "email", "phone", "locale", "timezone", "attributes", "choices", "unsubscribed")


def users():
    """The fields that are set, by user id."""
    return {
        user.external_id: {name: getattr(user, name) for name in FIELDS if getattr(user, name)}
        for user in Recipient.objects.exclude(external_id=None)
    }


def workbook(rows, change=lambda book: None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
