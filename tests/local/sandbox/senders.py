"""Bare clients that send one good message to each vendor, and let a test spoil any part of it."""

import json
import smtplib
import time
from email.message import EmailMessage
from urllib.parse import urlsplit

import httpx
import jwt

DELIVERY = "0193f6a2-7c1e-7d3a-9b52-6f1e2d3c4b5a"


def without_none(fields):
    return {name: value for name, value in fields.items() if value is not None}


class Sender:
    vendor = ""
    timeout = 10

    def __init__(self, sandbox):
        self.options = sandbox.options(self.vendor)
        self.folder = sandbox.providers_file.parent
        http2 = self.vendor == "apns"
        self.http = httpx.Client(
            base_url=self.options["url"], http1=not http2, http2=http2, verify=False
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.http.close()

    def post(self, path, **request):
        return self.http.post(path, timeout=self.timeout, **request)


class Apns(Sender):
    vendor, to, other = "apns", "ab12", "cd34"

    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.token = self.sign()

    def sign(self, age=0, key=None, kid=None, team=None):
        claims = {"iss": team or self.options["team_id"], "iat": int(time.time()) - age}
        key = key or (self.folder / self.options["key_file"]).read_text()
        return jwt.encode(claims, key, "ES256", {"kid": kid or self.options["key_id"]})

    def send(self, to=to, headers=(), content=None):
        usual = {
            "authorization": f"bearer {self.token}",
            "apns-topic": self.options["topic"],
            "apns-id": DELIVERY,
        }
        if content is None:
            content = json.dumps({"aps": {"alert": {"title": "Hi", "body": "Hello"}}})
        headers = without_none(usual | dict(headers))
        return self.post(f"/3/device/{to}", headers=headers, content=content)


class Fcm(Sender):
    vendor, to, other = "fcm", "phone-1", "phone-2"

    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.account = json.loads((self.folder / self.options["credentials_file"]).read_text())
        self.project = self.account["project_id"]
        self.token = self.log_in().json()["access_token"]

    def log_in(self, **claims):
        usual = {
            "iss": self.account["client_email"],
            "aud": "https://oauth2.googleapis.com/token",
            "scope": "https://www.googleapis.com/auth/firebase.messaging",
            "iat": int(time.time()),
            "exp": int(time.time()) + 3600,
        }
        assertion = jwt.encode(usual | claims, self.account["private_key"], "RS256")
        grant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
        return self.post("/token", data={"grant_type": grant, "assertion": assertion})

    def send(self, to=to, **fields):
        message = {
            "token": to,
            "notification": {"title": "Hi", "body": "Hello"},
            "data": {"delivery_id": DELIVERY},
        }
        return self.post(
            f"/v1/projects/{self.project}/messages:send",
            headers={"Authorization": f"Bearer {self.token}"},
            json={"message": without_none(message | fields)},
        )


class SendGrid(Sender):
    vendor, to, other = "sendgrid", "ana@example.com", "bo@example.com"

    def send(self, to=to, **fields):
        mail = {
            "personalizations": [{"to": [{"email": to}], "custom_args": {"delivery_id": DELIVERY}}],
            "from": {"email": "hello@example.com"},
            "subject": "Hi",
            "content": [{"type": "text/plain", "value": "Hello"}],
        }
        headers = {"Authorization": f"Bearer {self.options['api_key']}"}
        return self.post("/v3/mail/send", headers=headers, json=without_none(mail | fields))


class Smtp(Sender):
    vendor, to, other = "smtp", "ana@example.com", "bo@example.com"

    def connect(self):
        url = urlsplit(self.options["url"])
        return smtplib.SMTP(url.hostname, url.port, "localhost", timeout=self.timeout)

    def log_in(self, connection):
        connection.login(self.options["username"], self.options["password"])

    def compose(self, to=to):
        mail = EmailMessage()
        mail["From"], mail["To"], mail["Subject"] = self.options["from"], to, "Hi"
        mail["Message-ID"] = f"<{DELIVERY}@example.com>"
        mail.set_content("Hello")
        return mail

    def send(self, to=to, mail=None):
        with self.connect() as connection:
            self.log_in(connection)
            connection.send_message(mail or self.compose(to))


class Twilio(Sender):
    vendor, to, other = "twilio", "+12025550142", "+12025550143"
    callback = f"http://127.0.0.1/hooks/twilio?delivery={DELIVERY}"

    def send(self, to=to, **fields):
        sid = self.options["account_sid"]
        form = {"To": to, "From": self.options["from"], "Body": "Hello"}
        return self.post(
            f"/2010-04-01/Accounts/{sid}/Messages.json",
            auth=(sid, self.options["auth_token"]),
            data=without_none(form | {"StatusCallback": self.callback} | fields),
        )


class Vonage(Sender):
    vendor, to, other = "vonage", "+12025550142", "+12025550143"

    def send(self, to=to, **fields):
        form = {
            "api_key": self.options["api_key"],
            "api_secret": self.options["api_secret"],
            "from": "NotifyHub",
            "to": to.removeprefix("+"),
            "text": "Hello",
            "client-ref": DELIVERY,
        }
        return self.post("/sms/json", data=without_none(form | fields))


BY_VENDOR = {kind.vendor: kind for kind in (Apns, Fcm, SendGrid, Smtp, Twilio, Vonage)}
