"""Taking a person out of imports' reports, which quote rows as they came."""

import json

from django.db import connection

from preferences.models import Recipient

ERASED = "This row was about a person who has been erased."
# An email or a phone counts in any cell, and however it was written, since a row may have been
# refused for just that. An id such as 42 counts only in its own column.
SCRUB = r"""
    WITH suspect AS MATERIALIZED (
        -- A report may have millions of rows, and taking each apart would be slow.
        SELECT upload_id, refused, line
        FROM imports_reportedrow, lower(cells::text || reason) AS whole
        WHERE strpos(whole, %(email)s) > 0 OR strpos(whole, lower(%(id_in_json)s)) > 0
            OR whole ~ %(phone_end)s
    )
    UPDATE imports_reportedrow AS reported SET cells = '[]', reason = %(erased)s
    FROM suspect JOIN imports_upload AS upload ON upload.id = suspect.upload_id
    WHERE (reported.upload_id, reported.refused, reported.line)
        = (suspect.upload_id, suspect.refused, suspect.line)
    AND (
        strpos(lower(reported.reason), %(email)s) > 0 OR strpos(reported.reason, %(phone)s) > 0
        OR EXISTS (
            SELECT FROM jsonb_array_elements_text(reported.cells)
                    WITH ORDINALITY AS cell (text, number),
                ltrim(regexp_replace(cell.text, '\D', '', 'g'), '0') AS digits
            WHERE strpos(lower(cell.text), %(email)s) > 0
                OR (length(digits) >= 7 AND right(%(phone)s, length(digits)) = digits)
                OR (btrim(cell.text) = %(id)s
                    AND upload.columns -> number::int - 1 ->> 1 = 'user_id')
        )
    )
"""


def scrub_reports(recipient: Recipient) -> None:
    """Call it while the user still has their id and addresses."""
    known = {
        "id": recipient.external_id,
        "id_in_json": json.dumps(recipient.external_id, ensure_ascii=False)[1:-1],
        "phone_end": r"\D*".join(recipient.phone[-7:]) or None,
        "email": recipient.email.lower() or None,
        "phone": recipient.phone or None,
    }
    with connection.cursor() as cursor:
        cursor.execute(SCRUB, known | {"erased": ERASED})
