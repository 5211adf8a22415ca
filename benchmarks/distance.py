"""What a round trip of 30 ms adds to `--env-url`. Target: at most twice the time on loopback.

Usage: distance.py [eval|train]... Each command runs against the same server directly and through a delaying
proxy, and must give the same results. A busy machine flatters the ratio of the two times, so the last figure
does not rest on them: it adds every round trip to the command's own CPU time, as if the server took none.
"""

import asyncio
import sys
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import child
from width import serving

ROUND_TRIP = 0.03
COMMANDS = {
    "eval": [
        "eval --agent reference",
        "eval --agent reference --episodes 3000",
        "eval --agent random --task freight_docket --episodes 1000",
        "eval --agent rules --episodes 1000 --concurrency 64",
    ],
    "train": ["train --detail brief --episodes 192 --eval-episodes 16"],
}
RESULTS = ("episodes.jsonl", "adapter_model.safetensors")


class Proxy:
    """Delays what passes by half a round trip each way, and a new connection by a whole one."""

    def __init__(self, address: str) -> None:
        self._target, self.round_trips, loop = address.split(":"), 0, asyncio.new_event_loop()
        listener = loop.run_until_complete(asyncio.start_server(self._connect, "127.0.0.1", 0))
        self.address = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        Thread(target=loop.run_forever, daemon=True).start()

    async def _connect(self, asked: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        loop, last = asyncio.get_running_loop(), client
        self.round_trips += 1
        await asyncio.sleep(ROUND_TRIP)
        answered, server = await asyncio.open_connection(*self._target)

        async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            nonlocal last
            with closing(writer), suppress(ConnectionError):
                while data := await reader.read(2**20):
                    self.round_trips += writer is server and last is client
                    last = writer
                    loop.call_later(ROUND_TRIP / 2, writer.write, data)
                await asyncio.sleep(ROUND_TRIP)

        await asyncio.gather(carry(asked, server), carry(answered, client))


def run(command: str, address: str) -> tuple[child.Cost, dict[Path, bytes]]:
    with TemporaryDirectory() as folder:
        cost = child.claimcourt(f"{command} --env-url {address} --out {folder}/run")
        found = (path for name in RESULTS for path in Path(folder).rglob(name))
        return cost, {path.relative_to(folder): path.read_bytes() for path in found}


def main() -> None:
    with serving() as (_, address):
        proxy = Proxy(address)
        run("eval --agent reference --episodes 1", address)  # so that the server has started
        for command in (command for part in sys.argv[1:] or COMMANDS for command in COMMANDS[part]):
            proxy.round_trips = 0
            (near, expected), (far, results) = run(command, address), run(command, proxy.address)
            assert results and results == expected, command
            most = 1 + proxy.round_trips * ROUND_TRIP / near.cpu
            print(
                f"{command}: {near.seconds:.1f} s, and {far.seconds:.1f} s from afar "
                f"({far.seconds / near.seconds:.2f}x); {proxy.round_trips} round trips "
                f"on {near.cpu:.1f} s of CPU ({most:.2f}x)",
                flush=True,
            )


if __name__ == "__main__":
    main()
