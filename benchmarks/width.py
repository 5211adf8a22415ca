"""Whether any task, option or size is out of line on any interface. Usage: width.py [episodes|commands]...

`episodes` replays the same episodes through each interface, and gives the CPU time of a reset or step in the
process that plays it. `commands` runs each command at a usual size and at ten times that.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import big
import child
import psutil
from websockets.sync.client import connect

from claimcourt import Env
from claimcourt.agents.game import Game
from claimcourt.agents.registry import load_agent
from claimcourt.env.env import ResetOptions
from claimcourt.server.offer import offered
from claimcourt.web.form import PARTIES
from claimcourt.web.moves import spelled

EPISODES, ROWS, FIRST_SEED = 1_000, 6_000, 7_654_321
CASES = {
    "docket": {},
    "rare slice": {"task_id": "distribution_shift_claim", "coverage_type": "life", "salt": "width"},
    "manual, shift": {"manual": True, "split": "shift"},
    "freight": {"task_id": "freight_docket"},
    "freight, manual, shift": {"task_id": "freight_docket", "manual": True, "split": "shift"},
    "books_easy": {"task_id": "books_easy"},
    "books_hard": {"task_id": "books_hard"},
    "big book": {"task_id": "big"},
    "table": {"task_id": "table"},
}


@contextmanager
def serving(*tasks):
    command = [sys.executable, "-m", "claimcourt", "serve", "--port=0", *(f"--task={task}" for task in tasks)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield psutil.Process(server.pid), server.stdout.readline().rpartition("/")[2].strip()
        finally:
            server.kill()


def request(http, method, path, body=None, headers=None):
    http.request(method, path, body, headers or {})
    response = http.getresponse()
    content = response.read()
    assert response.status < 400 and b'"isError":true' not in content, content
    return response.headers, content


def over_http(address, options, games):
    with closing(HTTPConnection(address)) as http:
        for seed, actions in games:
            session = json.loads(request(http, "POST", "/reset", json.dumps(options | {"seed": seed}))[1])
            for action in actions:
                request(
                    http, "POST", "/step", json.dumps({"session_id": session["session_id"], "action": action})
                )


def over_websocket(address, options, games):
    with connect(f"ws://{address}/ws", proxy=None) as socket:
        for seed, actions in games:
            for kind, data in [("reset", options | {"seed": seed}), *(("step", a) for a in actions)]:
                socket.send(json.dumps({"type": kind, "data": data}))
                assert socket.recv().startswith('{"type":"observation"')


def over_mcp(address, options, games):
    def rpc(method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})

    with closing(HTTPConnection(address)) as http:
        for seed, actions in games:
            welcome, _ = request(
                http, "POST", f"/mcp?{urlencode(options | {'seed': seed})}", rpc("initialize")
            )
            for action in actions:
                call = rpc("tools/call", name=action["action_type"], arguments=action)
                request(http, "POST", "/mcp", call, {"Mcp-Session-Id": welcome["Mcp-Session-Id"]})


def page_forms(game):
    """What a visitor would send for each of its moves."""
    case, menu = game.episode.case, game.episode.line.menu
    for action in (turn.action for turn in game.turns):
        form = {"percent": 100 * action["confidence"]} if "confidence" in action else {}
        if decision := action.get("decision"):
            form |= {"approved": str(decision["approved"]).lower(), "payout": decision["payout_usd"]}
            form |= {party: decision[f"{party}_liability_pct"] for party in PARTIES}
        if form:
            yield form | {"action_type": action["action_type"]}
        else:
            yield {"choice": next(spelled(choice) for choice in menu if case.action(choice) == action)}


def on_the_page(address, options, games):
    """Each move is a form, and then the page that it leads to. The page takes a task and a seed alone."""
    with closing(HTTPConnection(address)) as http:
        for seed, forms in games:
            query = urlencode({"task": options.get("task_id", "docket"), "seed": seed})
            page = request(http, "GET", f"/?{query}")[0]["Location"][1:]
            request(http, "GET", page)
            for step, form in enumerate(forms):
                request(http, "POST", f"{page}&step={step}", urlencode(form))
                request(http, "GET", page)


SERVED = {"HTTP": over_http, "WebSocket": over_websocket, "MCP": over_mcp, "page": on_the_page}


def episodes(folder):
    big.table(folder, 10 * ROWS)
    tasks = [big.line(folder), str(folder / "table")]
    env = Env(offered(tasks=tasks))
    print(f"{'CPU us a message':<24}{'Python':>10}" + "".join(f"{name:>10}" for name in SERVED))
    with serving(*tasks) as (server, address):
        for name, options in CASES.items():
            agent = load_agent("boosting" if name == "table" else "reference")
            dealt = (Game(env.start(ResetOptions(seed=FIRST_SEED + i, **options))) for i in range(EPISODES))
            games, visits = [], []
            for game in agent.play(dealt):
                games.append((game.episode.seed, [turn.action for turn in game.turns]))
                visits.append((game.episode.seed, list(page_forms(game))))
            messages = sum(1 + len(actions) for _, actions in games)
            began = time.process_time()
            for seed, actions in games:
                env.reset(seed=seed, **options)
                for action in actions:
                    env.step(action)
            costs = [time.process_time() - began]
            for play in SERVED.values():
                if play is not on_the_page or options.keys() <= {"task_id"}:
                    began = sum(server.cpu_times()[:2])
                    play(address, options, visits if play is on_the_page else games)
                    costs.append(sum(server.cpu_times()[:2]) - began)
            print(f"{name:<24}" + "".join(f"{1e6 * cost / messages:>10.0f}" for cost in costs), flush=True)


def at_size(folder, scale, task, url):
    folder.mkdir()
    costs, claims = big.table(folder, scale * ROWS), f"--episodes {scale * EPISODES} --seed 41"
    child.claimcourt(f"sample {folder}/new.csv --new --rows {scale * ROWS // 3}")
    costs["eval, boosting"] = child.claimcourt(
        f"eval --agent boosting --task {folder}/table --out {folder}/trees"
    )
    costs["triage"] = child.claimcourt(
        f"triage {folder}/trees --claims {folder}/new.csv --out {folder}/triage"
    )
    costs["fit"] = child.claimcourt(f"fit {folder}/table --out {folder}/playbook")
    costs["triage, playbook"] = child.claimcourt(
        f"triage {folder}/playbook --claims {folder}/new.csv --out {folder}/routed"
    )
    evaluations = {
        "reference": "reference",
        "rules, manual": "rules --manual",
        "random": "random",
        "rare slice": "reference --fraud-type phantom_provider --difficulty hard",
        "freight, shift, manual": "reference --task freight_docket --split shift --manual",
        "own reward": f"reference --reward py:{big.reward(folder)}",
        "books_easy": "reference --task books_easy",
        "books_medium, greedy": "greedy --task books_medium",
        "books_hard": "reference --task books_hard",
        "big book": f"reference --task {task}",
        "on a server": f"reference --env-url {url}",
    }
    for number, (name, options) in enumerate(evaluations.items()):
        costs[f"eval, {name}"] = child.claimcourt(f"eval --agent {options} {claims} --out {folder}/{number}")
    costs["report, three runs"] = child.claimcourt(
        f"report {folder}/0 {folder}/1 {folder}/2 --out {folder}/all"
    )
    costs["export"] = child.claimcourt(f"export {claims} --out {folder}/export")
    return costs


def commands(folder):
    task, too_big = big.line(folder), big.book(folder / "too_big.toml", checks=16)
    for name, cost in {
        "book, both shipped, first time": child.claimcourt("book"),
        "book, big, first time": child.claimcourt(f"book {task}"),
        "book, big, again": child.claimcourt(f"book {task}"),
        "book, too big": child.claimcourt(f"book {too_big}", refused=True),
    }.items():
        print(f"{name:<32}{cost.seconds:6.1f} s{cost.megabytes:6.0f} MB", flush=True)
    with serving() as (_, address):
        usual, tenfold = (at_size(folder / str(scale), scale, task, address) for scale in (1, 10))
    print(f"{'':<32}{'usual':>17}{'ten times':>17}")
    for name in usual:
        cells = (f"{cost.seconds:6.1f} s{cost.megabytes:6.0f} MB" for cost in (usual[name], tenfold[name]))
        print(f"{name:<32}{''.join(cells)}")


if __name__ == "__main__":
    for part in (episodes, commands):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with TemporaryDirectory() as scratch:
                os.environ["CLAIMCOURT_CACHE"] = scratch
                part(Path(scratch))
