import asyncio
import gc
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, wait

from claimcourt.agents.remote_session import RemoteSession
from claimcourt.env.catalog import Catalog
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.options import Options
from claimcourt.server.sessions import Sessions
from tests.server.running import APPROVE, CHECK, PLAYS, in_process
from tests.server.wires import active, eventually, reset, say, socket, step


def test_a_thousand_interleaved_sessions_equal_serial_play(url):
    deals = [(task_id, seed) for seed in range(500) for task_id in PLAYS]
    sessions = {deal: RemoteSession(url) for deal in deals}
    seen = {deal: [] for deal in deals}

    def advance(deal):
        (task_id, seed), turn = deal, len(seen[deal])
        session = sessions[deal]
        seen[deal].append(
            session.step(PLAYS[task_id][turn - 1])
            if turn
            else session.reset(Options(task_id=task_id, seed=seed))
        )

    with ThreadPoolExecutor(4) as pool:
        for turn in range(4):
            list(pool.map(advance, random.Random(turn).sample(deals, len(deals))))
    assert seen == {deal: in_process(*deal) for deal in deals}


def test_a_full_server_answers_503_and_evicts_no_live_episode(start):
    http = start(max_sessions=2)
    live = [reset(http), reset(http)]
    full = http.post("/reset")
    assert (full.status_code, full.headers["retry-after"]) == (503, "5")
    with socket(http) as ws:
        assert "CAPACITY_REACHED" in ws.recv(30)
    assert [step(http, session_id, CHECK).status_code for session_id in live] == [200, 200]
    assert reset(http, session_id=live[0]) == live[0]


def test_finished_and_closed_sessions_make_way(start):
    http = start(max_sessions=2)
    finished, dealt_again = reset(http), reset(http)
    step(http, dealt_again, APPROVE)
    step(http, finished, APPROVE)
    reset(http, session_id=dealt_again)
    newcomer = reset(http)
    assert (step(http, finished, CHECK).status_code, step(http, dealt_again, CHECK).status_code) == (404, 200)
    assert http.post("/close", params={"session_id": newcomer}).status_code == 204
    assert active(http) == 1


def test_a_silent_session_lasts_thirty_minutes_and_then_frees_its_slot(start, clock):
    http = start(max_sessions=2)
    kept, dead = reset(http), reset(http)
    clock[0] += 30 * 60 - 1
    assert step(http, kept, CHECK).status_code == 200
    assert http.post("/reset").status_code == 503
    clock[0] += 2
    assert step(http, dead, CHECK).status_code == 404
    reset(http)
    assert step(http, kept, CHECK).status_code == 200


def test_a_socket_holds_its_slot_until_it_drops(start):
    http = start(max_sessions=1)
    with socket(http) as ws:
        say(ws, "reset")
        say(ws, "step", APPROVE)
        assert http.post("/reset").status_code == 503
        ws.close_socket()  # with no goodbye, as a killed client does
        eventually(lambda: active(http) == 0)
    reset(http)


def test_session_ids_are_long_and_distinct(http):
    ids = {reset(http, seed=1) for _ in range(20)}
    assert len(ids) == 20
    assert min(map(len, ids)) >= 24


def test_a_slow_advocate_holds_up_its_own_session_only(start):
    asked, released = threading.Event(), threading.Event()

    def advocate(side, papers):
        asked.set()
        assert released.wait(60)
        return f"The {side} rests."

    http = start(Catalog([FraudLine(advocates=advocate)]))
    slow, other = reset(http), reset(http)
    with ThreadPoolExecutor() as pool:
        panel = pool.submit(step, http, slow, {"action_type": "convene_debate_panel"})
        assert asked.wait(60)
        verdict = pool.submit(step, http, slow, APPROVE)
        try:
            assert step(http, other, APPROVE).json()["done"]
            assert not wait([verdict], 0.3).done
        finally:
            released.set()
    assert "rests." in panel.result().text
    assert [done.result().json()["observation"]["step_number"] for done in (panel, verdict)] == [1, 2]


def test_memory_is_flat_and_small_with_abandoned_episodes(clock, monkeypatch):
    monkeypatch.setattr("claimcourt.env.gaming.MAX_RUNS", 50)
    sessions = Sessions(Catalog(), capacity=100, idle=150)

    async def held_after(seeds):
        for seed in seeds:
            clock[0] += 1
            # The same few claims, so that the engine's own bounded caches do not count as growth.
            reply = await sessions.reset(None, Options(seed=seed % 50, run_id=f"run-{seed}"))
            await sessions.get(reply["session_id"]).step(CHECK if seed % 2 else APPROVE)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    async def play():
        await held_after(range(50))
        tracemalloc.start()
        try:
            return await held_after(range(50, 350)), await held_after(range(350, 1350))
        finally:
            tracemalloc.stop()

    early, late = asyncio.run(play())
    assert early < 100 * 50_000
    assert late - early < 1000 * 30  # less than one pointer and one float an episode
