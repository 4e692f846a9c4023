"""Reads and writes the stored catalog as entries."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import transaction

from notifyhub.catalog.checks import affected_types
from notifyhub.catalog.current import forget
from notifyhub.catalog.entries import DEFAULTS, Entries, Name
from notifyhub.catalog.models import Entry, Revision, Section, SequenceVersion
from notifyhub.catalog.spec import Defaults
from preferences.models import Category
from templates import versions


@contextmanager
def locked() -> Iterator[Entries]:
    """Yield the stored catalog, in a transaction that holds its write lock."""
    with transaction.atomic():
        Revision.objects.select_for_update().get_or_create(pk=1)
        yield stored_entries()


def stored_entries() -> Entries:
    rows = Entry.objects.filter(definition__isnull=False).values_list(
        "section", "key", "definition"
    )
    entries: Entries = {(Section(section), key): value for section, key, value in rows}
    for category in Category.objects.all():
        opt_in = {"opt_in": category.opt_in} if category.opt_in else {}
        fields = {"name": category.name, "kind": category.kind, **opt_in}
        entries[Section.CATEGORY, category.key] = fields
    for name, layout in versions.current_layouts().items():
        entries[Section.LAYOUT, name] = layout.html
    for version in versions.published_versions():
        entries[Section.TEMPLATE, version.template_id] = version.content
    return entries


def write(catalog: Entries, changed: Collection[Name], *, author: str) -> None:
    """Store the `changed` entries of a catalog that has been checked."""
    published = {version.template_id: version for version in versions.published_versions()}
    for section, key in changed:
        value, definition = catalog[section, key], None
        if section == Section.CATEGORY:
            Category.objects.update_or_create(key=key, defaults={"opt_in": []} | value)
        elif section == Section.LAYOUT:
            versions.add_layout(key, value, author=author)
        elif section == Section.TEMPLATE:
            based_on = published.get(key)
            published[key] = versions.add_version(key, value, based_on=based_on, author=author)
        else:
            definition = value
        if section == Section.SEQUENCE:
            number = SequenceVersion.objects.filter(sequence=key).count() + 1
            SequenceVersion.objects.create(
                sequence=key, number=number, definition=value, author=author
            )
        fields = {"definition": definition, "changed_by": author}
        Entry.objects.update_or_create(section=section, key=key, defaults=fields)
    for key in affected_types(catalog, changed):
        versions.put_in_force(published[key], default_locale=default_locale(catalog), author=author)
    if changed:
        announce()


def default_locale(catalog: Entries) -> str:
    return Defaults.model_validate(catalog.get(DEFAULTS, {})).locale


def announce() -> None:
    Revision.objects.update(token=uuid.uuid4())
    forget()
    transaction.on_commit(forget)  # another thread may have cached the old catalog
