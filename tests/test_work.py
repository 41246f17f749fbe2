import threading

from milstudio.work import cached_property


def test_a_thread_that_is_paused_in_a_cached_property_holds_up_no_other():
    inside, go = threading.Event(), threading.Event()

    class Snapshot:
        @cached_property
        def groups(self):
            if not inside.is_set():
                inside.set()
                return [go.wait(60)]
            return ["second"]

    snapshot, seen = Snapshot(), []
    paused = threading.Thread(target=lambda: seen.append(snapshot.groups))
    paused.start()
    inside.wait(60)
    assert snapshot.groups == ["second"]
    go.set()
    paused.join()
    assert seen[0] is snapshot.groups
