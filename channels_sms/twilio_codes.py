"""What Twilio's error codes and statuses mean, in a reply or in a callback."""

from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import Report

TOO_MANY_REQUESTS = 20429
QUEUE_OR_CAP_FULL = (21611, 30001, 30017, 30022, 30023, 30027)
UNREACHABLE = (30005, 30006)  # also said of good numbers, so only a repeat prunes
# Credentials, account, an unusable sender and the callback URL. The rest of the sender's errors
# are left out: Twilio gives them for some destinations only.
PROVIDER_WIDE = (TOO_MANY_REQUESTS, 20003, 20005, 20404, 30002, 21603, 21609, 21660, 21704)

_CODES = {
    Result.THROTTLED: (TOO_MANY_REQUESTS, *QUEUE_OR_CAP_FULL),
    Result.UNKNOWN: (20500, 20503),
    Result.DEAD_ADDRESS: (21211, 21614, 21635, 21265, 21268),
    Result.RETRY: (30003, 30008),
    Result.OPTED_OUT: (21610,),
    Result.BAD_MESSAGE: (
        *UNREACHABLE,
        *(30004, 30007, 30450),  # blocked or filtered
        *(21602, 21604, 21617, 30019, 21266, 30036),  # malformed, too long or expired
    ),
    Result.MISCONFIGURED: (
        *(20003, 20005, 20404, 30002),  # credentials and account
        *(21212, 21603, 21606, 21659, 21660, 21703, 21704),  # sender
        *(21408, 21612),  # region and route
        *(21608, 30454),  # trial account
        21609,  # callback URL
        *(30024, 30032, 30034, 30035),  # registration
    ),
}
RESULTS = {code: result for result, codes in _CODES.items() for code in codes}

_PROGRESS = {
    "accepted": Report.ACCEPTED,
    "scheduled": Report.ACCEPTED,
    "queued": Report.ACCEPTED,
    "sending": Report.ACCEPTED,
    "sent": Report.ACCEPTED,
    "delivered": Report.DELIVERED,
    "read": Report.OPENED,
    "canceled": Report.REJECTED,
}
_FAILURES = {
    Result.THROTTLED: Report.RETRY,
    Result.RETRY: Report.RETRY,
    Result.UNKNOWN: Report.RETRY,  # the status has settled that it did not arrive
    Result.DEAD_ADDRESS: Report.BOUNCED,
    Result.OPTED_OUT: Report.OPTED_OUT,
    Result.BAD_MESSAGE: Report.REJECTED,
    Result.MISCONFIGURED: Report.MISCONFIGURED,
}


def error_code(value: object) -> int | None:
    text = str(value)
    return int(text) if text.isdecimal() and len(text) == 5 else None


def report_for(status: str, code: int | None) -> Report | None:
    if status not in ("failed", "undelivered"):
        return _PROGRESS.get(status)
    if code in UNREACHABLE:
        return Report.UNREACHABLE
    return _FAILURES[RESULTS.get(code or 0, Result.BAD_MESSAGE)]
