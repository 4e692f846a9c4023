"""Invented people, under the headers and values that other products export.

Whoever's address starts with `left` has left, and everyone else has not.
"""

MAILCHIMP = "Email Address,First Name,Last Name,MEMBER_RATING,OPTIN_TIME,CONFIRM_TIME,TIMEZONE"
JOINED = "Ann,Lee,2,2023-04-21 11:16:57,2023-04-21 11:17:03,america/new_york"


def column(header, stayed, left, email="Email"):
    rows = [f'stayed{n}@example.com,"{value}"' for n, value in enumerate(stayed)]
    rows += [f'left{n}@example.com,"{value}"' for n, value in enumerate(left)]
    return "\n".join([f'{email},"{header}"', *rows])


EXPORTS = {
    "Shopify": (
        "Customer ID,First Name,Last Name,Email,Accepts Email Marketing,Default Address Zip,"
        "Default Address Phone,Phone,Accepts SMS Marketing,Accepts WhatsApp Marketing,Tax Exempt\n"
        "'7001,Ann,Lee,stayed@example.com,yes,'02101,555 0100,'+12025550101,no,no,no\n"
        "'7002,Bo,Ng,left1@example.com,no,,,,no,no,no\n"
        "'7003,Cy,Ek,left2@example.com,no,,,'+12025550103,yes,no,no\n"
    ),
    "Shopify, older": column("Accepts Marketing", ["yes"], ["no"]),
    "Mailchimp, subscribed": f"{MAILCHIMP},LAST_CHANGED\nstayed@example.com,{JOINED},2024-01-01",
    "Mailchimp, unsubscribed": (
        f"{MAILCHIMP},UNSUB_TIME,UNSUB_CAMPAIGN_TITLE,UNSUB_CAMPAIGN_ID,UNSUB_REASON\n"
        f"left@example.com,{JOINED},2024-07-23 12:19:27,Spring,a1b2,"
    ),
    "Mailchimp, cleaned": (
        f"{MAILCHIMP},CLEAN_TIME,CLEAN_CAMPAIGN_ID\nleft@example.com,{JOINED},2024-03-23 17:30:05,"
    ),
    "Mailchimp, statuses": column(
        "Email Marketing Status", ["Subscribed"], ["Unsubscribed", "Cleaned", "Non-subscribed"]
    ),
    "Klaviyo": (
        "Email,Email Marketing Consent,Email Marketing Consent Timestamp,Email Suppressions,"
        "SMS Transactional Consent\n"
        "stayed@example.com,SUBSCRIBED,2024-01-01 10:00:00,[],NEVER_SUBSCRIBED\n"
        "left1@example.com,UNSUBSCRIBED,2024-01-01 10:00:00,,\n"
        "left2@example.com,NEVER_SUBSCRIBED,,,\n"
        'left3@example.com,SUBSCRIBED,2024-01-01 10:00:00,"[{""reason"": ""HARD_BOUNCE""}]",\n'
    ),
    "Brevo": (
        "EMAIL;LASTNAME;FIRSTNAME;SMS;DOUBLE_OPT-IN;EMAIL_BLACKLISTED;SMS_BLACKLISTED;ADDED_TIME\n"
        "stayed@example.com;Lee;Ann;33611111111;No;No;Yes;12-04-2022\n"
        "left@example.com;Ng;Bo;;Yes;Yes;No;12-04-2022\n"
    ),
    "Brevo, by channel": column(
        "_BLOCKLISTED", ["", "[]", "['sms_marketing']"], ["['email_marketing', 'sms_marketing']"]
    ),
    "HubSpot": (
        "Record ID,Email,Phone Number,Mobile Phone Number,Marketing contact status,"
        "Unsubscribed from all email,Opted out of email: Marketing Information,"
        "Email hard bounce reason,Marketing emails opened,Time Zone\n"
        "1,stayed@example.com,555 0100,+12025550101,Marketing contact,false,,,0,"
        "america_slash_new_york\n"
        "2,left1@example.com,,,Marketing contact,true,,,1,\n"
        "3,left2@example.com,,,Marketing contact,,true,,1,\n"
        "4,left3@example.com,,,Marketing contact,,,Unknown user,0,\n"
        "5,left4@example.com,,,Non-marketing contact,,,,0,\n"
    ),
    "Salesforce": (
        "Id,Email,HasOptedOutOfEmail,HasOptedOutOfFax,DoNotCall\n"
        "003A,stayed@example.com,0,1,1\n003B,left@example.com,1,0,0\n"
    ),
    "Zoho": (
        "Email,Email Opt Out,Unsubscribed Mode,Unsubscribed Time\nstayed@example.com,false,,\n"
        "left1@example.com,true,,\nleft2@example.com,false,Consent form,2024-01-01 10:00:00\n"
    ),
    "Constant Contact": (
        "Email address,Email status,Email permission status\nstayed@example.com,Active,Implied\n"
        "left1@example.com,Unsubscribed,\nleft2@example.com,No Permissions Set,\n"
        "left3@example.com,Awaiting confirmation,\n"
    ),
    "MailerLite": column("Unsubscribed", [""], ["2025-09-17 07:16:57"], email="Subscriber"),
    "MailerLite, statuses": column("status", ["active"], ["unsubscribed", "junk", "unconfirmed"]),
    "Campaign Monitor": column("State", ["Active"], ["Unsubscribed", "Bounced", "Deleted"]),
    "Kit": column("status", ["active", "cold"], ["cancelled", "bounced", "complained"]),
    "Omnisend": column("Email opt-out date", [""], ["2024-01-01T10:00:00Z"]),
    "Omnisend, statuses": column("Email subscription status", ["subscribed"], ["nonSubscribed"]),
    "Wix": column("Email subscriber status", ["Subscribed"], ["Never subscribed"], email="Email 1"),
    "Intercom": column("Unsubscribed from Emails", ["false"], ["true"]),
    "listmonk": column("status", ["enabled"], ["blocklisted", "disabled"]),
    "Mautic": column("doNotEmail", ["0"], ["1"]),
    "Dynamics": column("Do not allow Bulk Emails", ["Allow"], ["Do Not Allow"]),
    "Ghost": column("subscribed_to_emails", ["true"], ["false"]),
    "Substack": (
        "email,active_subscription,email_disabled\n"
        "stayed@example.com,false,false\nleft@example.com,true,true\n"
    ),
    "a database": column("unsubscribed_at", ["NULL", "0000-00-00 00:00:00"], ["1700000000"]),
    "a database's first day": column(
        "Opt-out date", ["1900-01-01", "1/0/1900", "01/01/1970", "9999-12-31"], ["02/01/2024"]
    ),
    "a dataframe": column("unsubscribed_at", ["NaT", "NA", "undefined"], ["2024-01-01"]),
    "a dump's nulls": column("newsletter", ["1", r"\N"], ["0"]),
    "decimal flags": column("Email opt out", ["0.00"], ["1.00"]),
    "lower case": column("hasoptedoutofemail", ["false"], ["true"]),
    "upper case": column("ACCEPTSMARKETING", ["1"], ["0"]),
    "a form": column("Can we contact you by email?", ["Yes please"], ["No thanks"]),
    "a survey": column("May we email you about offers?", ["Yes"], ["No"]),
    "Magento": column("Status", ["Subscribed"], ["Unsubscribed", "Not Activated"]),
    "an order to remove": column("Remove from mailing list", [""], ["x"]),
    "a law": column("GDPR opt out", ["no"], ["yes"]),
    "two channels": column("Email/Post opt out", ["no"], ["yes"]),
    "Dynamics, materials": column("Send Marketing Materials", ["Send"], ["Do Not Send"]),
    "notes with a link": column("Notes", ["https://example.com/ann"], ["Unsubscribed"]),
    "an address": column("Mailing State", ["CA", "NE", "NO"], []),
    "a German shop": column("Newsletter", ["Ja", "WAHR"], ["Nein"], email="E-Mail-Adresse"),
    "a French shop": column("Désabonné", ["non"], ["oui"], email="Courriel"),
    "a Spanish shop": column("Baja", ["no", ""], ["sí", "X"], email="Correo electrónico"),
    "Spanish consent": column("Acepta publicidad", ["Sí"], ["No"]),
    "a Dutch shop": column("Nieuwsbrief", ["ja"], ["nee"], email="E-mailadres"),
    "a tag": column("Tags", ["vip, cleaned", ""], ["vip, Do Not Contact", "unsubscribed"]),
    "dates or no": column("Subscribed", [f"{1950 + n}-01-02" for n in range(70)], ["no"]),
    "a negation": column("Not subscribed", ["no"], ["yes"]),
    "a link": column("Unsubscribe URL", ["example.com/unsubscribe/7"], []),
    "a count": column("No. Emails", ["3"], []),
    "a priority": column("Prioridad", ["alta", "baja"], []),
    "an order": column("Order status", ["paid", "cancelled", "pending"], []),
    "a state": column("State", ["ON", "IN", "NO", "Baja California"], []),
    "cookies": column("Cookie consent", ["yes", "no"], []),
}
