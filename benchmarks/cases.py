"""Every case of `make bench`. To add one, write a function from `Rig` to `Figures` and list it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    summary: str
    # A name and not the function, whose module can be imported only once its database is known.
    function: str
    # It takes no `Rig` and starts its own stack. Another commit is measured by this tree's file.
    standalone: bool = False
    # Another commit's stack is driven by this tree's `benchmarks`: see former_names.py.
    portable: bool = False


CASES = {
    "sink": Case("the most that the sink can take", "benchmarks.sink_limit:measure"),
    "footprint": Case(
        "a whole stack's CPU to start and memory at rest",
        "benchmarks.footprint:measure",
        standalone=True,
    ),
    "push": Case("an APNs campaign, beside a task per message", "benchmarks.throughput:apns"),
    "push-alone": Case(
        "that campaign with no peer; goal: twice 0.1.0's speed, on 30% of its disk and WAL",
        "benchmarks.throughput:apns_alone",
        portable=True,
    ),
    "fcm": Case("an FCM campaign, beside send_each", "benchmarks.throughput:fcm"),
    "sendgrid": Case(
        "an email campaign, beside a task per message", "benchmarks.throughput:sendgrid"
    ),
    "smtp": Case("an email campaign, beside django-post-office", "benchmarks.throughput:smtp"),
    "email-vendors": Case(
        "an email campaign through SES and Anymail, beside SendGrid",
        "benchmarks.email_vendors:measure",
    ),
    "mjml": Case("an email campaign in MJML, beside the same HTML", "benchmarks.mjml:measure"),
    "tracking": Case(
        "an email campaign with tracking and variants, beside a plain one",
        "benchmarks.tracking:campaigns",
    ),
    "clicks": Case("urgent pushes during 500 clicks a second", "benchmarks.tracking:clicks"),
    "webpush": Case("a web push campaign, beside pywebpush", "benchmarks.web_push:measure"),
    "accept": Case("the batch API, beside single calls", "benchmarks.traffic:accept"),
    "smtp-accept": Case("the SMTP listener, beside single calls", "benchmarks.listener:accept"),
    "smtp-large": Case("the memory that a 10 MB mail takes", "benchmarks.listener:large"),
    "receipts": Case(
        "an email campaign and its receipts", "benchmarks.receipts:measure", portable=True
    ),
    "urgent": Case(
        "70 a second, idle and during a campaign; goal: half of 0.1.0's p99",
        "benchmarks.latency:urgent",
        portable=True,
    ),
    "single": Case(
        "the highest rate of single calls, as pushes",
        "benchmarks.single_calls:pushes",
        portable=True,
    ),
    "single-mix": Case(
        "the same with the messages and vendors of steady",
        "benchmarks.single_calls:mix",
        portable=True,
    ),
    "flood": Case(
        "one producer's messages while another posts 50,000",
        "benchmarks.flood:measure",
        portable=True,
    ),
    "steady": Case("600 a second for ten minutes, to slow vendors", "benchmarks.traffic:steady"),
    "steady-disk": Case(
        "what a minute of that mix stores; goal: 60% of 0.1.0's lasting disk",
        "benchmarks.traffic:steady_disk",
        portable=True,
    ),
    "burst": Case("3,000 a second for ten seconds", "benchmarks.traffic:burst"),
    "audience": Case("a campaign to a million, beside one to 50,000", "benchmarks.growth:audience"),
    "history": Case("a campaign over ten million old deliveries", "benchmarks.growth:log"),
    "controls": Case(
        "launch, pause, resume and cancel of a campaign to 30 million",
        "benchmarks.controls:measure",
    ),
    "stalled": Case("a campaign whose provider is paused or down", "benchmarks.stalled:measure"),
    "drop": Case("dropping a day of five million while sending", "benchmarks.dropping:measure"),
    "upgrade": Case("migrating ten million deliveries of 0.1.0", "benchmarks.upgrade:measure"),
    "later": Case("a million deliveries scheduled for later", "benchmarks.waiting:later"),
    "drain": Case("queued pushes, beside a task per message", "benchmarks.drain:plain"),
    "drain-rules": Case(
        "the same with consent, quiet hours and a cap", "benchmarks.drain:with_rules"
    ),
    "events": Case(
        "events through the batch route, beside notifications", "benchmarks.sequences:events"
    ),
    "waiting-runs": Case(
        "idle CPU and urgent pushes with a million runs waiting", "benchmarks.waiting:waiting_runs"
    ),
    "due-runs": Case("100,000 runs due at once, beside the batch API", "benchmarks.sequences:due"),
    "sockets": Case("from the API call to an open socket", "benchmarks.sockets:measure"),
    "kafka": Case("events from Kafka, beside the batch API", "benchmarks.ingest:measure"),
    "campaign": Case(
        "a campaign to a million users, and urgent messages during it",
        "benchmarks.campaign:measure",
    ),
    "broadcast": Case("from the POST to the last of 100 pushes", "benchmarks.broadcasts:small"),
    "broadcast-many": Case(
        "a broadcast to 100,000, beside a campaign", "benchmarks.broadcasts:large"
    ),
    "broadcast-huge": Case(
        "one producer's messages while another broadcasts to a million",
        "benchmarks.broadcasts:neighbours",
    ),
    "console": Case("its pages over fifty million deliveries", "benchmarks.console:measure"),
    "results": Case("the results of a campaign to a million", "benchmarks.results:measure"),
    "places": Case("audiences among a million positions", "benchmarks.users:find_by_place"),
    "import": Case("a CSV file of a million users", "benchmarks.users:import_csv"),
}
