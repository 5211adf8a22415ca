"""The server's CPU, latency and memory, beside a stock OpenEnv server whose environment does nothing.

Both run under the same uvicorn settings, and are sent the same requests by the same client: one reset
to five steps. Ours plays real fraud episodes in `full` detail. Usage: server.py [cpu|latency|memory]...
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

import psutil
import uvloop
from websockets.asyncio.client import connect

from claimcourt.server.app import allow_many_sockets, create_app, serve

ACTIONS = [
    {"action_type": "validate_document", "parameters": {"doc_id": "DOC-001"}},
    {"action_type": "verify_identity", "parameters": {}},
    {"action_type": "lookup_policy_history", "parameters": {}},
    {"action_type": "compare_documents", "parameters": {"doc_id_a": "DOC-001", "doc_id_b": "DOC-002"}},
    {"action_type": "approve_claim", "parameters": {}, "confidence": 0.8},
]
ROUNDS = 5
SEEDS = count()


def stock_app():
    from openenv.core.env_server import Action, Environment, Observation, State, create_app

    class Move(Action):
        action_type: str
        parameters: dict
        confidence: float | None = None

    class Nothing(Environment):
        SUPPORTS_CONCURRENT_SESSIONS = True
        state = State()

        def reset(self, seed=None):
            return Observation()

        def step(self, action):
            return Observation()

    return create_app(Nothing, Move, Observation, max_concurrent_envs=4096)


APPS = {
    "stock": stock_app,
    "claimcourt": create_app,
    "forgetful": lambda: create_app(idle_seconds=1),
}


@contextmanager
def started(name):
    with subprocess.Popen(
        [sys.executable, __file__, "serve", name], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            port = int(child.stdout.readline().rpartition(":")[2])
            yield psutil.Process(child.pid), port
        finally:
            child.kill()


class Http:
    """A keep-alive client so thin that the server, not the client, is what waits."""

    session_id = None

    async def open(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def send(self, kind, data):
        fields = data if kind == "reset" else {"action": data}
        body = json.dumps(fields | {"session_id": self.session_id} if kind == "step" else fields).encode()
        self.writer.write(
            b"POST /%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%s" % (kind.encode(), len(body), body)
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        assert head.startswith(b"HTTP/1.1 200"), reply
        if kind == "reset":
            self.session_id = json.loads(reply).get("session_id")

    async def close(self):
        self.writer.close()


class WebSocket:
    async def open(self, port):
        self.socket = await connect(f"ws://127.0.0.1:{port}/ws", proxy=None, ping_interval=None)
        return self

    async def send(self, kind, data):
        await self.socket.send(json.dumps({"type": kind, "data": data}))
        reply = await self.socket.recv()
        assert reply.startswith('{"type":"observation"'), reply

    async def close(self):
        await self.socket.close()


async def load(server, transport, clients, episodes, actions=ACTIONS):
    """Each client plays `episodes`. Gives the server's CPU seconds a message, and every latency."""
    process, port = server
    waits = []

    async def play(client):
        for _ in range(episodes):
            for message in [("reset", {"seed": next(SEEDS)}), *(("step", action) for action in actions)]:
                start = time.perf_counter()
                await client.send(*message)
                waits.append(time.perf_counter() - start)

    crowd = [await transport().open(port) for _ in range(clients)]
    await asyncio.sleep(0.05 + clients / 2000)  # until the server has accepted them all
    before = sum(process.cpu_times()[:2])
    await asyncio.gather(*map(play, crowd))
    spent = sum(process.cpu_times()[:2]) - before
    await asyncio.gather(*(client.close() for client in crowd))
    return spent / len(waits), waits


async def latency(servers):
    print(f"{'latency, ms':<24}" + "".join(f"{name + ' p50':>16}{'p99':>9}" for name in servers))
    for transport in (Http, WebSocket):
        for clients in (1, 64, 1000):
            row = f"{transport.__name__}, {clients} clients".ljust(24)
            for server in servers.values():
                _, waits = await load(server, transport, clients, max(2, 512 // clients))
                cuts = statistics.quantiles(waits, n=100)
                row += f"{1e3 * cuts[49]:>16.2f}{1e3 * cuts[98]:>9.2f}"
            print(row)


async def cost(server, transport, clients):
    """CPU seconds for an HTTP request of either kind, or for a WebSocket step with the resets taken out."""
    mixed, _ = await load(server, transport, clients, 320 // clients)
    if transport is Http:
        return mixed
    reset, _ = await load(server, transport, clients, 320 // clients, actions=[])
    return mixed + (mixed - reset) / len(ACTIONS)


async def cpu(servers):
    worst = {}
    for transport, unit in ((WebSocket, "a WebSocket step"), (Http, "an HTTP request")):
        for clients in (1, 64):
            rounds = [
                [await cost(server, transport, clients) for server in servers.values()] for _ in range(ROUNDS)
            ]
            stock, ours = map(statistics.fmean, zip(*rounds, strict=True))
            worst[transport] = max(worst.get(transport, 0), ours / stock)
            print(
                f"CPU for {unit}, {clients} at once: "
                f"stock {1e6 * stock:.0f} us, claimcourt {1e6 * ours:.0f} us, ratio {ours / stock:.2f}"
            )
    print(f"WebSocket CPU ratio (target 1.0 or less): {worst[WebSocket]:.2f}")
    print(f"HTTP CPU ratio (target 0.5 or less): {worst[Http]:.2f}")


async def memory():
    for transport in (Http, WebSocket):
        with started("claimcourt") as (process, port):
            await load((process, port), transport, 1, 200)
            before = process.memory_info().rss
            crowd = [await transport().open(port) for _ in range(2000)]
            for client in crowd:
                await client.send("reset", {"seed": next(SEEDS)})
                for action in ACTIONS[:-1]:
                    await client.send("step", action)
            each = (process.memory_info().rss - before) / len(crowd)
            print(f"A live session with its connection, {transport.__name__}: {each / 1e3:.1f} KB")
            await asyncio.gather(*(client.close() for client in crowd))
    # One episode in ten is abandoned, and left to an idle limit of a second.
    with started("forgetful") as server:
        for played in range(20_000, 200_001, 20_000):
            for _ in range(4):
                await load(server, Http, 50, 90, ACTIONS[-1:])
                await load(server, Http, 50, 10, ACTIONS[:1])
            print(f"After {played:>7,} episodes: {server[0].memory_info().rss / 1e6:.1f} MB")


async def main(parts):
    if "memory" in parts:
        await memory()
    if "latency" in parts or "cpu" in parts:
        with started("stock") as stock, started("claimcourt") as ours:
            servers = {"stock": stock, "claimcourt": ours}
            for server in servers.values():
                for transport in (Http, WebSocket):
                    await load(server, transport, 4, 50)
            for part in (latency, cpu):
                if part.__name__ in parts:
                    await part(servers)


if __name__ == "__main__":
    allow_many_sockets()
    if sys.argv[1:2] == ["serve"]:
        serve(APPS[sys.argv[2]](), port=0)
    else:
        uvloop.run(main(sys.argv[1:] or ["latency", "cpu"]))
