"""Stores versions. The catalog checks them first, and calls these under its lock."""

from django.db.models import F, Max, QuerySet
from django.utils import timezone

from templates.content import Content, layouts_used
from templates.models import LayoutVersion, Template, TemplateVersion


def add_version(
    key: str, content: Content, *, based_on: TemplateVersion | None, author: str, note: str = ""
) -> TemplateVersion:
    template, _ = Template.objects.get_or_create(key=key)
    last = template.versions.aggregate(last=Max("number"))["last"] or 0
    return template.versions.create(
        number=last + 1, content=content, based_on=based_on, author=author, note=note[:200]
    )


def add_layout(name: str, html: str, *, author: str) -> LayoutVersion:
    last = LayoutVersion.objects.filter(name=name).aggregate(last=Max("number"))["last"] or 0
    return LayoutVersion.objects.create(name=name, number=last + 1, html=html, author=author)


def current_layouts() -> dict[str, LayoutVersion]:
    newest = LayoutVersion.objects.order_by("name", "-number").distinct("name")
    return {layout.name: layout for layout in newest}


def published_versions() -> QuerySet[TemplateVersion]:
    return TemplateVersion.objects.filter(template__published=F("pk"))


def put_in_force(version: TemplateVersion, *, default_locale: str, author: str) -> TemplateVersion:
    """Publish `version`, or a copy if it was published before with other layouts or locale."""
    used = layouts_used(version.content)
    layouts = {layout for name, layout in current_layouts().items() if name in used}
    if version.published_at and (
        version.default_locale != default_locale or set(version.layouts.all()) != layouts
    ):
        version = add_version(
            version.template_id,
            version.content,
            based_on=version.based_on,
            author=author,
            note=f"Version {version.number} with the current layouts and default locale",
        )
    if not version.published_at:
        version.published_at, version.default_locale = timezone.now(), default_locale
        version.save(update_fields=["published_at", "default_locale"])
        version.layouts.set(layouts)
    version.template.published = version
    version.template.save(update_fields=["published"])
    return version
