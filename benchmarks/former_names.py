"""Today's names for an older commit's modules, so that this tree's cases can run on its code.

A name is looked up here only if the commit lacks it. Add a row when a portable case imports
something that has moved since a release.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType

MODULES = {
    "notifyhub.core.ids": "notifyhub.ids",
    "notifyhub.core.queues": "notifyhub.queues",
    "notifyhub.delivery.intake.accept": "notifyhub.delivery.accepting",
    "notifyhub.delivery.intake.submissions": "notifyhub.delivery.submissions",
    "notifyhub.delivery.send.sender": "notifyhub.delivery.sender",
    "notifyhub.local.sandbox": "notifyhub.sandbox",
    "notifyhub.local.sandbox.credentials": "notifyhub.sandbox.credentials",
    "notifyhub.monitoring.aggregation": "notifyhub.monitoring.summing",
    "notifyhub.providers.transport": "notifyhub.providers.wire",
}
# These are set before Django is, so their modules must not need it.
ATTRIBUTES = {
    "notifyhub.local.launch:Process": "notifyhub.local.supervision:Process",
    "notifyhub.local.supervision:BackgroundSupervisor": "notifyhub.local.supervision:Supervisor",
}


class FormerModules(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_package = any(name.startswith(f"{fullname}.") for name in MODULES)
        if is_package or fullname in MODULES:
            return ModuleSpec(fullname, self, is_package=is_package)
        return None

    def exec_module(self, module: ModuleType) -> None:
        if former := MODULES.get(module.__name__):
            sys.modules[module.__name__] = import_module(former)


def install() -> None:
    sys.meta_path.append(FormerModules())
    for name, former in ATTRIBUTES.items():
        home, _, attribute = name.partition(":")
        if not hasattr(module := import_module(home), attribute):
            setattr(module, attribute, resolve_name(former))
