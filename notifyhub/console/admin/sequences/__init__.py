"""Admin pages for sequences, and for people's runs of them."""

from notifyhub.console.admin.sequences import pages, runs  # noqa: F401

MENU = {
    "Marketing": {"catalog.SequenceEntry": ("Sequences", "conversion_path")},
    "Support": {"sequences.SequenceRun": ("Sequence runs", "route")},
}
GRANTS: dict[str, list[str]] = {
    "Marketing": [
        "catalog.view_sequenceentry",
        "catalog.add_sequenceentry",
        "catalog.change_sequenceentry",  # also to pause and resume
    ],
    "Support": [
        "catalog.view_sequenceentry",
        "sequences.view_sequencerun",
        "sequences.change_sequencerun",  # to stop
        "sequences.view_productevent",
    ],
    "Ops": ["catalog.view_sequenceentry"],
}
