"""Scenes about getting a message there, once, whatever the vendors do."""

from notifyhub.local.demo.stage import Stage, statuses_of


def order(number: int) -> dict[str, str]:
    return {"order_id": str(number), "tracking_url": f"https://example.com/t/{number}"}


def every_channel(stage: Stage) -> None:
    stage.say("Ada has an iPhone, an Android tablet, an email and a phone. The shop posts once.")
    ada = stage.person("Ada", "apns", "fcm")
    timeline = stage.send("order_shipped", ada, "order-8812:shipped", data=order(8812))
    vendors = [message.vendor for message in stage.arrivals(ada) if "8812" in message.body]
    everyone = ["apns", "fcm", "sendgrid", "twilio"]
    stage.expect("APNs, FCM, SendGrid and Twilio each got it", vendors, everyone)
    stage.expect("Receipts confirmed all four", statuses_of(timeline), ["delivered"] * 4)


def repeated_key(stage: Stage) -> None:
    stage.say("The shop is not sure that its request got through, so it posts the event again.")
    ben = stage.person("Ben")
    key, fields = "order-8813:shipped", {"data": order(8813), "channels": ["email"]}
    first = stage.follow(stage.post("order_shipped", ben, key, **fields), show=False)
    again = stage.send("order_shipped", ben, key, **fields)
    stage.expect("Ben got one email", len(stage.arrivals(ben)), 1)
    stage.expect("Both requests were answered with the same id", again.id, first.id)


def retry(stage: Stage) -> None:
    stage.say("APNs answers 503 to the first attempt.")
    cleo = stage.person("Cleo", "apns")
    stage.sandbox.fail("apns", to=cleo.tokens["apns"], error="ServiceUnavailable")
    timeline = stage.send(
        "order_shipped", cleo, "order-8814:shipped", data=order(8814), channels=["push"]
    )
    seen = len(stage.arrivals(cleo)), statuses_of(timeline)
    answers = [request.status for request in stage.sandbox.requests(to=cleo.tokens["apns"])]
    stage.expect("APNs was asked twice", answers, [503, 200])
    stage.expect("Cleo got one push", seen, (1, ["delivered"]))


def dead_token(stage: Stage) -> None:
    stage.say("Dev removed the app from his iPhone, and still has it on Android. Two orders ship.")
    dev = stage.person("Dev", "apns", "fcm", dead="apns")
    for number in (8815, 8816):
        key = f"order-{number}:shipped"
        stage.send("order_shipped", dev, key, data=order(number), channels=["push"])
    stage.expect("Android got both", [m.vendor for m in stage.arrivals(dev)], ["fcm", "fcm"])
    devices = stage.api.call("GET", f"/users/{dev.id}")["devices"]
    active = [device["platform"] for device in devices if device["active"]]
    tries = len(stage.sandbox.requests(to=dev.tokens["apns"]))
    stage.expect("The dead token was disabled, and not tried again", (active, tries), (["fcm"], 1))


def dead_letter(stage: Stage) -> None:
    stage.say("Both email vendors fail, and this type has two attempts.")
    eve = stage.person("Eve")
    stage.sandbox.fail("sendgrid", to=eve.email, status=503)
    stage.sandbox.fail("smtp", to=eve.email, error="451 4.3.0")
    invoice = stage.post("invoice_ready", eve, "invoice-42", data={"number": "2027-0042"})
    stage.follow(invoice, show=False)
    letters = [letter["id"] for letter in stage.api.every("/dead-letters?type=invoice_ready")]
    parked = len(letters), len(stage.arrivals(eve))
    stage.say("The email waits in the dead-letter queue until the vendors are back for a replay.")
    stage.api.call("POST", "/dead-letters/replay", {"ids": letters})
    timeline = stage.follow(invoice)
    seen = len(stage.arrivals(eve)), statuses_of(timeline)
    stage.expect("It was listed as a dead letter, and had not been sent", parked, (1, 0))
    stage.expect("The replay delivered it, once", seen, (1, ["delivered"]))
