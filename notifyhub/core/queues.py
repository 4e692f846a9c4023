"""The Celery queues. Each has workers of its own, so that none can hold up another."""

CHANNELS = ("push", "email", "sms", "in_app")
HIGH = tuple(f"{channel}.high" for channel in CHANNELS)
BULK = tuple(f"{channel}.bulk" for channel in CHANNELS)
SENDING = HIGH + BULK
CONTROL = "control"  # ticks and the pacer
BACKGROUND = "background"  # everything slow that is not a send
CALLBACKS = "callbacks"  # status webhooks, which wait on other people's servers
ALL = (*SENDING, CONTROL, CALLBACKS, BACKGROUND)
