"""Old names of modules that have moved. Importing one gives the module at its new place."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# A package's entry covers the modules in it.
MOVED = {
    "notifyhub.configfile": "notifyhub.core.configfile",
    "notifyhub.delivery.jobs": "notifyhub.delivery.send.jobs",
    "notifyhub.delivery.rules.incidents": "notifyhub.delivery.rules.operator_pauses",
    "notifyhub.delivery.rules.news": "notifyhub.delivery.rules.collapse",
    "notifyhub.durations": "notifyhub.core.durations",
    "notifyhub.ids": "notifyhub.core.ids",
    "notifyhub.providers.http_lane": "notifyhub.providers.http_pool",
    "notifyhub.providers.session_lane": "notifyhub.providers.session_pool",
    "notifyhub.providers.wire": "notifyhub.providers.transport",
    "notifyhub.queues": "notifyhub.core.queues",
    "notifyhub.sandbox": "notifyhub.local.sandbox",
    "notifyhub.scheduler": "notifyhub.core.scheduler",
}
# Classes that took another name when their module moved.
RENAMED = {
    "notifyhub.providers.http_lane.HttpLane": "HttpPool",
    "notifyhub.providers.session_lane.SessionLane": "SessionPool",
    "notifyhub.providers.wire.Wire": "Transport",
}


class MovedModules(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for old, new in MOVED.items():
            if f"{fullname}.".startswith(f"{old}."):
                name = new + fullname.removeprefix(old)
                return find_spec(name) and ModuleSpec(fullname, self, loader_state=name)
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Both names must give one module, or its classes and state would exist twice.
        assert module.__spec__
        moved = sys.modules[module.__name__] = import_module(module.__spec__.loader_state)
        for old, new in RENAMED.items():
            home, _, name = old.rpartition(".")
            if home == module.__name__:
                setattr(moved, name, getattr(moved, new))
