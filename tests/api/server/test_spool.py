import tempfile
from contextlib import closing

import pytest

from notifyhub.api.server import spool
from notifyhub.api.server.spool import MB, Buffer, Spool, SpoolFull


def test_a_full_queue_refuses_only_its_own_large_bodies_and_only_while_full(monkeypatch):
    monkeypatch.setattr(spool, "MOST_FOR_A_QUEUE", 3 * MB)
    monkeypatch.setattr(spool, "MOST_IN_ALL", 6 * MB)
    shared = Spool()

    def fits(queue, size):
        with closing(Buffer(shared, queue)) as buffer:
            try:
                buffer.append(bytes(size))
            except SpoolFull:
                return False
            return True

    with closing(Buffer(shared, "flood")) as held:
        held.append(bytes(3 * MB))
        assert [fits("flood", 2 * MB), fits("flood", MB)] == [False, True]
        assert fits("other", 2 * MB)
        with closing(Buffer(shared, "second flood")) as also_held:
            also_held.append(bytes(3 * MB))
            assert [fits("other", 2 * MB), fits("other", MB)] == [False, True]
    assert fits("flood", 2 * MB)
    assert shared.total == 0


def test_with_no_temporary_files_only_what_needs_one_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    shared = Spool()
    with closing(Buffer(shared, "a")) as buffer:
        buffer.append(bytes(MB))
        with pytest.raises(SpoolFull):
            buffer.append(b"x")

    shared.count("b", spool.MOST_IN_MEMORY)
    with closing(Buffer(shared, "a")) as buffer:
        buffer.append(bytes(spool.SMALL))
        with pytest.raises(SpoolFull):
            buffer.append(b"x")
