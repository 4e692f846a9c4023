"""What a cancel will do to each delivery, and afterwards what it did."""

from dataclasses import dataclass
from uuid import UUID

from notifyhub.delivery.history.timeline import shown_address
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.statuses import ARRIVED, OPEN, Reason, Status
from notifyhub.inbox.models import Message


@dataclass(frozen=True, slots=True)
class CancelState:
    """A notification's deliveries at one moment."""

    deliveries: list[Delivery]
    in_inbox: set[UUID]

    @classmethod
    def of(cls, notification: Notification) -> "CancelState":
        """For a notification from `loading.load`."""
        deliveries = [delivery for delivery in notification.deliveries.all() if delivery.address]
        kept = Message.objects.filter(id__in=[each.id for each in deliveries], withdrawn=False)
        return cls(deliveries, set(kept.values_list("id", flat=True)))

    @property
    def stoppable(self) -> list[Delivery]:
        return [
            each
            for each in self.deliveries
            if not each.cancelled
            and (each.status in (*OPEN, Status.DEAD) or each.id in self.in_inbox)
        ]

    def effects(self) -> list[str]:
        return [f"{_name(each)}: {self._effect(each)}" for each in self.deliveries]

    def since(self, before: "CancelState") -> tuple[bool, str]:
        """Whether everything stoppable in `before` was stopped, and each outcome in words."""
        wanted = {delivery.id for delivery in before.stoppable}
        ends = [(d, self._end(d, before)) for d in self.deliveries if d.id in wanted]
        words = " ".join(f"{_name(each)}: {end or _too_late(each)}" for each, end in ends)
        return all(end for _, end in ends), words

    def _effect(self, delivery: Delivery) -> str:
        if delivery not in self.stoppable:
            return _too_late(delivery)
        if delivery.id in self.in_inbox:
            return "will be withdrawn from their inbox."
        if delivery.has_not_left:
            return "will not be sent."
        return "has left and may still arrive, but will not be tried again."

    def _end(self, delivery: Delivery, before: "CancelState") -> str:
        if delivery.id in before.in_inbox - self.in_inbox:
            return "withdrawn from their inbox."
        return "stopped." if delivery.reason == Reason.CANCELLED else ""


def _too_late(delivery: Delivery) -> str:
    if delivery.status in ARRIVED:
        return "has been sent, and cannot be called back."
    if delivery.status in (*OPEN, Status.DEAD):
        return "had left, and may still arrive."
    return f"had ended already ({delivery.get_reason_display()})."


def _name(delivery: Delivery) -> str:
    address = shown_address(delivery.channel, delivery.address)
    return f"{delivery.get_channel_display()} to {address}"
