"""firebase-admin's `send_each`, from a pool of processes. It stores nothing."""

import os
import sys
from hashlib import sha256
from multiprocessing import get_context

import firebase_admin
from firebase_admin import credentials, messaging


def connect() -> None:
    messaging._MessagingService.FCM_URL = os.environ["FCM_URL"] + "/v1/projects/{0}/messages:send"
    firebase_admin.initialize_app(credentials.Certificate(os.environ["FCM_CREDENTIALS"]))


def send(users: range) -> None:
    batch = [
        messaging.Message(
            token=sha256(str(user).encode()).hexdigest(),
            notification=messaging.Notification(
                "Spring sale", f"Hi User {user}, use code SPRING by Sunday."
            ),
            data={"link": "https://shop.example.com/offers/SPRING"},
        )
        for user in users
    ]
    if failures := messaging.send_each(batch).failure_count:
        raise RuntimeError(f"{failures} messages failed.")


def main(processes: int, batch: int) -> None:
    with get_context("fork").Pool(processes, connect) as pool:
        for count in map(int, sys.stdin):
            print("ready", flush=True)
            input()
            pool.map(send, [range(count)[n : n + batch] for n in range(0, count, batch)], 1)
            print("done", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
