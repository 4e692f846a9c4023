"""Each process's copy of every version of every sequence, ready to use."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from notifyhub.campaigns.audience import Audience, parse_audience
from notifyhub.catalog.current import current_catalog
from notifyhub.catalog.models import SequenceVersion
from notifyhub.catalog.sequence_spec import SequenceSpec
from notifyhub.catalog.snapshot import Catalog, short_key
from templates.engine import Field
from templates.scope import Context, RenderError, Scope


class Definition:
    """One version of a sequence."""

    def __init__(self, version: SequenceVersion) -> None:
        self.id, self.name = version.pk, version.sequence
        self.spec = SequenceSpec.model_validate(version.definition)
        self.types = self.spec.types
        self.goal = self.spec.goal.event if self.spec.goal else None
        self.watched = {*self.spec.stop_on, *filter(None, [self.goal])}

    def key_of(self, data: Mapping[str, Any]) -> str:
        """Empty if the data lacks what the key is made of. May raise RenderError."""
        key = self._render(data) if self.spec.key else ""
        return short_key(key) if key and key != self._key_of_nothing else ""

    @cached_property
    def audiences(self) -> dict[int, Audience]:
        steps = enumerate(self.spec.steps)
        return {at: parse_audience({"where": step.where}) for at, step in steps if step.where}

    @cached_property
    def _key(self) -> Field:
        return Field(self.spec.key)

    @cached_property
    def _key_of_nothing(self) -> str:
        try:
            return self._render({})
        except RenderError:
            return ""

    def _render(self, data: Mapping[str, Any]) -> str:
        return self._key.render(Scope(Context(data, {}, "", ""))).strip()


class Definitions:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        versions = SequenceVersion.objects.order_by("number")
        self.by_id = {version.pk: Definition(version) for version in versions}
        self.newest = {each.name: each for each in self.by_id.values()}
        # The rest are by an event's name. Runs of older versions still watch for theirs.
        starting, secrets = defaultdict(list), defaultdict(set)
        watching: dict[str, dict[tuple[str, str], Definition]] = defaultdict(dict)
        for each in self.newest.values():
            if each.spec.enabled:
                starting[each.spec.start_on].append(each)
        for each in self.by_id.values():
            for name in each.watched:
                # One version stands for all that share its key, so edits do not slow events down.
                watching[name].pop((each.name, each.spec.key), None)
                watching[name][each.name, each.spec.key] = each
            for name in (each.spec.start_on, *each.watched):
                secrets[name].update(self.sensitive_in(each))
        self.starting: dict[str, list[Definition]] = dict(starting)
        self.watching = {name: list(found.values()) for name, found in watching.items()}
        self.sensitive: dict[str, list[str]] = {name: sorted(secrets[name]) for name in secrets}

    def sensitive_in(self, definition: Definition) -> list[str]:
        types = filter(None, map(self.catalog.types.get, definition.types))
        return [path for message_type in types for path in message_type.sensitive]


_copy: Definitions | None = None


def current_definitions() -> Definitions:
    """Never stale: an event that missed a sequence applied a moment ago would not come again."""
    global _copy
    while True:
        copy, catalog = _copy, current_catalog(fresh=True)
        if copy and copy.catalog is catalog:
            return copy
        _copy = Definitions(catalog)
