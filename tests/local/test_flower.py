"""The real Flower, in a real browser."""

import pytest
import requests
from playwright.sync_api import expect

from notifyhub.local.stack import Stack


@pytest.mark.stack
def test_flower_shows_the_real_depth_one_click_from_its_front_page(tmp_path, page):
    with Stack(tmp_path, only=["web", "flower"]) as stack:
        login = (stack.admin_user, stack.admin_password)
        order = {"type": "order_shipped", "to": {"email": "ada@example.com"}, "channels": ["email"]}
        order["data"] = {"order_id": "1", "tracking_url": "https://example.com/t/1"}
        batch = {"notifications": [order | {"idempotency_key": str(n)} for n in range(200)]}
        key = {"Authorization": f"Bearer {stack.api_key}"}
        posted = requests.post(f"{stack.url}/api/v1/notifications/batch", json=batch, headers=key)
        assert posted.ok, posted.text

        page.goto(stack.flower_url.replace("//", f"//{':'.join(login)}@"))
        page.get_by_role("link", name="Broker").click()

        row = page.get_by_role("row").filter(has_text="email.high")
        expect(row.get_by_role("cell").nth(1)).to_have_text("200")
        expect(row).to_contain_text("Their turn with a worker or a provider's rate: 200, since")
        lengths = f"{stack.flower_url}/api/queues/length"
        queues = {q["name"]: q for q in requests.get(lengths, auth=login).json()["active_queues"]}
        assert queues["email.high"]["waiting"] == 200
        assert queues["email.high"]["messages"] <= 3
        assert requests.get(lengths).status_code == 401
        assert requests.get(f"{stack.flower_url}/broker").status_code == 401

        stack.stop("postgres")
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("PostgreSQL is not answering")
        expect(row.get_by_role("cell").nth(1)).to_have_text("?")
