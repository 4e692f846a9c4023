def test_an_order_goes_by_every_channel_and_ends_delivered(hub):
    user = hub.user()
    notification = hub.post("order", user)
    assert hub.standing(notification) == [("queued", None)] * 3

    hub.drain()

    assert hub.standing(notification) == [("sent", None)] * 3
    assert {m.vendor for m in hub.sandbox.messages()} == {"apns", "sendgrid", "twilio"}
    expected = [("sent", None), ("delivered", None), ("delivered", None)]
    hub.receipts(until=lambda: hub.standing(notification) == expected)
