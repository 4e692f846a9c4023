"""The campaign form: its parts, and saving them by the functions that the API calls."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from django import forms
from django.db import transaction

from notifyhub.campaigns import auto_pause, checks, editing, runs
from notifyhub.campaigns.errors import InvalidCampaign, WrongStatus
from notifyhub.campaigns.models import Campaign, CampaignStatus
from notifyhub.catalog.current import current_catalog
from notifyhub.catalog.snapshot import MessageType
from notifyhub.console.admin.catalog import fields
from notifyhub.console.admin.catalog.data_fields import DataForm, settings_of, slots_of
from notifyhub.console.admin.catalog.previews import Preview, previews
from notifyhub.console.admin.catalog.working_copy import language
from notifyhub.console.admin.marketing.audience_form import AudienceForm
from notifyhub.console.admin.marketing.schedule_form import ScheduleForm
from notifyhub.delivery.intake.test_sends import PRODUCER
from notifyhub.delivery.send.compose import tenant_variables
from notifyhub.delivery.send.run_content import localised
from notifyhub.producers.models import Producer
from preferences.models import Kind
from preferences.tenants import LONGEST_ID, find_tenant
from templates.locales import fallbacks, normalise_locale

COPIED = (
    "name",
    "type",
    "tenant_id",
    "data",
    "data_by_locale",
    "audience",
    "zone",
    "rate",
    "guard",
)


class Basics(forms.Form):
    name = fields.line("Name", "Only staff see it.", required=True, max_length=200)
    type = fields.select("Type", help_text="Its template holds the design.", required=True)
    tenant = fields.line(
        "Tenant",
        "Its brand, defaults and inbox apply. It does not narrow the audience.",
        "none",
        max_length=LONGEST_ID,
    )
    new_locale = fields.line("Another language", hint="fr or pt-BR", max_length=35)
    rate = fields.line("Rate", "Messages, such as 500/s or 1000/h.", "full speed", max_length=30)
    unsubscribed = fields.number("Unsubscribed, %", min_value=0.001, max_value=99)
    complained = fields.number("Complained, %", min_value=0.001, max_value=99)
    bounced = fields.number("Bounced, %", min_value=0.001, max_value=99)
    min_sent = fields.whole("Once this many are sent", min_value=1, max_value=10**9)
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def clean_new_locale(self) -> str:
        try:
            return normalise_locale(name) if (name := self.cleaned_data["new_locale"]) else ""
        except ValueError as error:
            raise forms.ValidationError(f"This {error}.") from None


class CampaignForm:
    def __init__(self, campaign: Campaign, posted: Any = None, files: Any = None) -> None:
        self.campaign, self.adding = campaign, campaign._state.adding
        self.problems: list[str] = []
        # A run may start or end while the page is open, so what was posted decides its parts.
        whole = "schedule-when" in posted if posted else not editing.is_fixed(campaign)
        self.fixed = not (whole or self.adding)
        self.basics = Basics(posted and posted.copy(), initial=_initial(campaign))
        self.basics.fields["type"].disabled = self.fixed
        self.basics["type"].field.choices = _types(campaign.type)  # type: ignore[attr-defined]
        self.basics.is_valid()
        self.type = current_catalog().types.get(self.basics["type"].value())
        self.texts = {} if self.fixed else self._texts(posted)
        self.schedule = None if self.fixed else ScheduleForm(posted, campaign)
        shown = not self.fixed and AudienceForm.can_show(campaign.audience)
        self.audience = AudienceForm(posted, files, campaign.audience) if shown else None

    @property
    def forms(self) -> list[Any]:
        parts = [self.basics, *self.texts.values(), self.audience, self.schedule]
        return [part for part in parts if part is not None]

    @property
    def has_errors(self) -> bool:
        return bool(self.problems) or any(part.errors for part in self.forms)

    def languages(self) -> list[tuple[str, str, DataForm]]:
        return [(name, name and language(name), form) for name, form in self.texts.items()]

    def typed(self) -> list[tuple[str, str]]:
        """The posted data for a confirmation page to repost, with an area in place of its file."""
        posted: Any = (self.audience or self.basics).data
        return [(name, value) for name, values in posted.lists() for value in values]

    def previews(self) -> list[tuple[str, list[Preview]]]:
        if self.type is None:
            return []
        typed = self.basics.cleaned_data if self.basics.is_bound else self.basics.initial
        draft = Campaign(type=self.type.key, tenant_id=typed.get("tenant"), **self._data())
        return campaign_previews(draft)

    def save(self, approve: Callable[[Campaign], None]) -> Campaign | None:
        """Save the campaign, or return None and add the errors to the forms.

        `approve` gets a launched campaign as it would be after the change, and raises to stop that.
        """
        if self.has_errors:
            return None
        try:
            with transaction.atomic():
                return self._store(self._fields(), approve)
        except InvalidCampaign as error:
            for path, text in error.errors.items():
                self._add_problems(path, text)
        except WrongStatus as error:
            self.problems.append(str(error))
        return None

    def _store(self, given: dict[str, Any], approve: Callable[[Campaign], None]) -> Campaign | None:
        if self.adding:
            return editing.create(Producer.objects.get_or_create(name=PRODUCER)[0], given)
        stored = runs.lock(self.campaign.pk)
        if self.basics.cleaned_data["seen"] == (now := fingerprint(stored)):
            launched = stored.status != CampaignStatus.DRAFT
            if launched and editing.differing(stored, given) - editing.ALWAYS_FREE:
                approve(editing.changed_copy(stored, given))
            return editing.change(self.campaign.pk, given)
        self.basics.data["seen"] = now  # type: ignore[index]
        self.problems.append(
            "Someone changed this campaign after you opened it. "
            "Look at it in another tab; saving again replaces their version with yours."
        )
        return None

    def _fields(self) -> dict[str, Any]:
        basics = self.basics.cleaned_data
        limits = {name: basics[name] and round(basics[name] / 100, 8) for name in auto_pause.SHARES}
        limits["min_sent"] = basics["min_sent"] or auto_pause.MIN_SENT
        usual = auto_pause.settings_of(Campaign())
        given = {"name": basics["name"], "rate": basics["rate"]}
        given["guard"] = {name: value for name, value in limits.items() if value != usual[name]}
        if self.schedule is None:
            return given
        audience = self.audience.result if self.audience else self.campaign.audience
        return (
            given
            | self._data()
            | self.schedule.result
            | {"type": basics["type"], "tenant_id": basics["tenant"] or None, "audience": audience}
        )

    def _data(self) -> dict[str, Any]:
        values = {
            name: form.result if form.is_valid() else dict(form.values)
            for name, form in self.texts.items()
        }
        data = values.pop("", {})
        by_locale = {name: _whole_keys(data, own) for name, own in values.items() if own}
        return {"data": data, "data_by_locale": by_locale}

    def _texts(self, posted: Any) -> dict[str, DataForm]:
        """The data forms: the default under "", then one for each language."""
        if self.type is None:
            return {}
        campaign, template = self.campaign, self.type.template
        stored = (
            {"": campaign.data, **campaign.data_by_locale} if campaign.type == self.type.key else {}
        )
        asked = (
            [*posted.getlist("locales"), self.basics.cleaned_data.get("new_locale")]
            if posted
            else []
        )
        names = {*template.content, *(name for name in asked if name and name in fallbacks(name))}
        names = (names - {template.default_locale} | set(stored)) - {""}
        if posted and not self.basics.has_error("new_locale"):
            self.basics.data["new_locale"] = ""  # type: ignore[index]
        slots = slots_of(settings_of(self.type.key), template.content, *stored.values())
        slots = [slot for slot in slots if slot.name not in self.type.sensitive]
        texts = {
            name: DataForm(posted, slots, stored.get(name, {}), f"data{name and '_'}{name}")
            for name in ("", *sorted(names))
        }
        for name in names:
            for field in texts[name].fields.values():
                field.widget.attrs["placeholder"] = "as above"
        return texts

    def _add_problems(self, path: str, text: str) -> None:
        head, _, rest = path.partition(".")
        if head == "audience" and self.audience:
            self.audience.add_problem(rest, text)
        elif head == "schedule" and self.schedule:
            self.schedule.add_problem(text)
        elif head == "expires_at" and self.schedule:
            self.schedule.add_error(head, text)
        elif head in ("type", "tenant", "rate"):
            self.basics.add_error(head, text)
        else:
            self.problems += in_words({path: text})


def campaign_previews(campaign: Campaign) -> list[tuple[str, list[Preview]]]:
    """The message in each language that the campaign or its template has."""
    if (kind := current_catalog().types.get(campaign.type)) is None:
        return []
    template, shown = kind.template, []
    found = find_tenant(campaign.tenant_id)
    tenant = tenant_variables(found) if found else None
    for locale in locales_of(campaign, kind):
        data = localised(campaign.data, campaign.data_by_locale, locale)
        channels = previews(kind, template, kind.channels, locale=locale, data=data, tenant=tenant)
        shown.append((language(locale), channels))
    return shown


def locales_of(campaign: Campaign, kind: MessageType) -> list[str]:
    others = sorted({*kind.template.content, *campaign.data_by_locale})
    return list(dict.fromkeys([kind.template.default_locale, *others]))


def fingerprint(campaign: Campaign) -> str:
    said = [getattr(campaign, name) for name in (*COPIED, "schedule", "expires_at")]
    return hashlib.sha256(json.dumps(said, sort_keys=True, default=str).encode()).hexdigest()


def in_words(errors: checks.Errors) -> list[str]:
    plain = {"data_by_locale": "Message", "data": "Message", "expires_at": "Expiry"}
    parts = ((path.split("."), text) for path, text in errors.items())
    return [f"{', '.join([plain.get(at[0], at[0].title()), *at[1:]])}: {t}" for at, t in parts]


def _initial(campaign: Campaign) -> dict[str, Any]:
    limits = auto_pause.settings_of(campaign)
    shares = {name: limits[name] and round(limits[name] * 100, 6) for name in auto_pause.SHARES}
    own = {name: getattr(campaign, name) for name in ("name", "type", "rate")}
    return limits | shares | own | {"tenant": campaign.tenant_id, "seen": fingerprint(campaign)}


def _types(current: str) -> list[tuple[str, str]]:
    """The choices of type, marketing first. Types that a launch would refuse are left out."""
    types = current_catalog(fresh=True).types.values()
    usable = [t for t in types if not (t.category.kind == Kind.CRITICAL or t.digest or t.fallback)]
    usable.sort(key=lambda one: one.category.kind != Kind.MARKETING)
    labels = {one.key: f"{one.key} ({one.category.name}, {one.category.kind})" for one in usable}
    return [*({"": "", current: current} | labels).items()]


def _whole_keys(data: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Complete nested objects from `data`, since a translation replaces whole top-level keys."""
    return {
        key: data[key] | _whole_keys(data[key], value)
        if isinstance(value, dict) and isinstance(data.get(key), dict)
        else value
        for key, value in own.items()
    }
