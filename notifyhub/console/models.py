from django.contrib.auth.models import AbstractUser


class Staff(AbstractUser):
    """Someone who logs in to the admin. The people who are notified are recipients."""

    class Meta:
        verbose_name = "staff member"
