from django.db import models

from templates.rendering import CompiledTemplate


class Template(models.Model):
    """What one type of message says. Its key is the type's."""

    key = models.CharField(primary_key=True, max_length=100)
    published = models.OneToOneField(
        "TemplateVersion", null=True, on_delete=models.PROTECT, related_name="+"
    )

    class Meta:
        permissions = [("change_critical", "Can change critical messages, such as password resets")]

    def __str__(self) -> str:
        return self.key


class Version(models.Model):
    number = models.PositiveIntegerField()
    author = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class LayoutVersion(Version):
    """HTML that many emails share. The highest number of a name is the one in force."""

    name = models.CharField(max_length=100)
    html = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="layout_number")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"


class TemplateVersion(Version):
    """Every locale and channel of a template.

    Its content never changes. The default locale and the layouts are fixed when it is first
    published, so that it renders the same for as long as a delivery refers to it.
    """

    template = models.ForeignKey(Template, on_delete=models.PROTECT, related_name="versions")
    content = models.JSONField()
    based_on = models.ForeignKey("self", null=True, on_delete=models.PROTECT, related_name="+")
    note = models.CharField(max_length=200, blank=True)
    published_at = models.DateTimeField("first published", null=True)
    default_locale = models.CharField(max_length=20, blank=True)
    layouts = models.ManyToManyField(LayoutVersion, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["template", "number"], name="template_number")
        ]

    def __str__(self) -> str:
        return f"{self.template_id} v{self.number}"

    @property
    def status(self) -> str:
        if self.template.published_id == self.pk:
            return "published"
        return "earlier" if self.published_at else "draft"

    def compiled(self, default_timezone: str = "UTC") -> CompiledTemplate:
        return CompiledTemplate(
            content=self.content,
            default_locale=self.default_locale,
            layouts={layout.name: layout.html for layout in self.layouts.all()},
            default_timezone=default_timezone,
            version_id=self.pk,
            number=self.number,
        )
