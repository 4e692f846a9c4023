import httpx
import pytest

from notifyhub.client import Client, Refused, api
from tests.client.test_client import link  # noqa: F401


@pytest.fixture
def sdk(hub, link):  # noqa: F811
    return Client("http://testserver", hub.key, transport=link)


def test_members_are_added_read_and_removed_a_page_at_a_time(sdk, link, monkeypatch):  # noqa: F811
    monkeypatch.setattr(api, "MOST_ITEMS", 2)
    sdk.put_users({"id": id} for id in range(5))

    assert sdk.add_members("doc:7", range(5)) == 5
    assert sdk.add_members("empty", []) == 0
    link.faults = [httpx.ReadTimeout("lost")]
    sdk.remove_member("doc:7", 3)

    assert list(sdk.members("doc:7")) == ["4", "2", "1", "0"]
    assert (list(sdk.lists()), list(sdk.lists(0))) == (["empty", "doc:7"], ["doc:7"])
    sdk.delete_list("doc:7")
    sdk.delete_list("doc:7")
    assert list(sdk.lists()) == ["empty"]
    with pytest.raises(Refused, match="unknown_user"):
        sdk.add_members("doc:7", ["nobody"])
    with pytest.raises(TypeError):
        sdk.add_members("doc:7", "42")


def test_a_user_is_patched_and_their_messages_are_cancelled(sdk):
    sdk.put_user(7, email="ada@example.com", attributes={"a": 1, "b": 2})
    sdk.send("order", 7, idempotency_key="k", channels=["email"], data={"text": "hi"})

    assert sdk.patch_user(7, attributes={"a": None, "c": 3})["attributes"] == {"b": 2, "c": 3}
    assert sdk.cancel_matching(user_id=7) == 1


def test_odd_names_reach_their_lists_through_the_real_server(stack):
    names, user_id = ["a", "a/", "a/members/b", "..", "Año 100%?"], "org/7 é"
    with Client(stack.url, stack.api_key) as sdk:
        sdk.put_user(user_id)
        for name in names:
            sdk.add_members(name, [user_id])
        while names:
            assert list(sdk.lists(user_id)) == names[::-1]
            assert list(sdk.members(names[-1])) == [user_id]
            sdk.remove_member(names[-1], user_id)
            assert list(sdk.members(names[-1])) == []
            sdk.delete_list(names.pop())
