"""What Vonage's statuses and error codes mean, in a reply or in a receipt."""

import re

from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import Report

PROVIDER_WIDE = {
    "1": Result.THROTTLED,
    "4": Result.MISCONFIGURED,  # credentials
    "8": Result.MISCONFIGURED,  # account barred
    "9": Result.MISCONFIGURED,  # out of credit
    "10": Result.THROTTLED,  # too many connections
    "11": Result.MISCONFIGURED,  # account not enabled for HTTP
    "14": Result.MISCONFIGURED,  # signature
    "23": Result.MISCONFIGURED,  # callback URL
    "32": Result.MISCONFIGURED,  # both a signature and a secret
}
# Any other status is treated as a fault of the account, as 15 (sender not allowed in that country)
# and 29 (trial account) are.
_RESULTS = PROVIDER_WIDE | {
    "5": Result.RETRY,  # internal error
    "6": Result.BAD_MESSAGE,  # such as an unknown prefix
    "7": Result.BAD_MESSAGE,  # number barred
    "12": Result.BAD_MESSAGE,  # too long
    "33": Result.DEAD_ADDRESS,  # number deactivated
}
# A parameter is missing or invalid. Only the wording says whether it is the message's or ours.
_BAD_PARAMETER = ("2", "3")
_NAMES_MESSAGE = re.compile(r"(^|\b(missing|invalid|param)\W+)(to|text)\b", re.IGNORECASE)

_REPORTS = {
    "accepted": Report.ACCEPTED,
    "submitted": Report.ACCEPTED,
    "buffered": Report.DEFERRED,
    "unknown": Report.DEFERRED,
    "delivered": Report.DELIVERED,
    "read": Report.OPENED,
    "expired": Report.REJECTED,
}
# The Messages API's codes have four digits. Here too any other code may be the account's fault,
# as 11 and 99 (no working route) are.
_CODES = {
    Report.RETRY: (
        *(2, 7, 1180, 1220),  # handset absent for now, or busy
        *(8, 1100, 1230, 1030),  # network or internal error
        *(1000, 1241),  # throttled
    ),
    Report.BOUNCED: (3, 4, 1190),  # absent for good, or barred by the user
    Report.OPTED_OUT: (9, 1240),
    Report.UNREACHABLE: (12, 1260),
    Report.REJECTED: (
        *(1, 1330),  # the carrier gave no reason
        *(6, 1210),  # spam filter
        *(10, 1040, 1090, 1320, 1360),  # malformed, too long, sent already or expired
        *(5, 1050, 1170, 1200),  # badly ported, barred or invalid number
        *(13, 14, 15, 1270, 1280, 1290),  # the recipient's age, plan or credit
    ),
}
_DELIVERY_ERRORS = {str(code): report for report, codes in _CODES.items() for code in codes}


def result_for(status: str, error_text: str) -> Result:
    if status in _BAD_PARAMETER and _NAMES_MESSAGE.search(error_text):
        return Result.BAD_MESSAGE
    return _RESULTS.get(status, Result.MISCONFIGURED)


def report_for(status: str, error: str) -> Report | None:
    if status not in ("failed", "rejected", "undeliverable"):
        return _REPORTS.get(status)
    return _DELIVERY_ERRORS.get(error, Report.MISCONFIGURED) if error else Report.REJECTED
