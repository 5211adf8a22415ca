"""A run knows what it ran: no other agent's episodes join it, and a change of name changes nothing."""

import json
import shutil

import pytest

from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.local.adapter_info import ADAPTER_INFO, AdapterInfo
from claimcourt.agents.python import PythonAgent
from claimcourt.agents.registry import load_agent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.compare import open_runs
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.evaluated import evaluated_agent
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.evaluation.store import read_manifest
from claimcourt.lines.fraud.line import FraudLine
from examples.loans.line import WORDINGS
from tests.endpoint import APPROVE, SERVER_ERROR, Endpoint, Reply
from tests.evaluation.agents import Dropout, episodes, run
from tests.tables.tables import claims, imported

IDLE = Dropout(pytest.fail)
"""For a run that has nothing left to play."""


def said_by(model):
    return Reply(json.dumps(APPROVE), model=model)


def model(url, **options):
    return EndpointAgent("mock", base_url=url, concurrency=1, retries=0, **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def whole_model(folder):
    """The files by which a model is known. Nothing loads them."""
    folder.mkdir()
    for name in ("model-1.safetensors", "model-2.safetensors", "config.json", "chat_template.jinja"):
        (folder / name).write_text(name)
    return folder


def adapter(folder, base="a/hub-model", **config):
    folder.mkdir(exist_ok=True)
    (folder / "adapter_model.safetensors").write_text("trained")
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": str(base), **config}))
    (folder / ADAPTER_INFO).write_text(AdapterInfo(detail="brief", mode="menu").model_dump_json())
    return folder


def run_of(folder, out, agent=None, **settings):
    settings = Settings(agent=f"hf:{folder}", episodes=2, detail="brief", **settings)
    return evaluate(agent or load_agent("blind"), settings, out)


def test_a_run_stops_where_another_model_answers_and_resumes_with_the_first_alone(tmp_path):
    with Endpoint([*map(said_by, "aabba")]) as endpoint:
        for _ in ("in mid-run", "on resuming"):
            with pytest.raises(ClaimcourtError, match="now answers as 'b', and the run is of 'a'"):
                run(model(endpoint.url), tmp_path, episodes=4)
            assert len(episodes(tmp_path)) == 2
        assert run(model(endpoint.url), tmp_path, episodes=4).episodes.scored == 4
    assert "<dt>served by</dt><dd>a</dd>" in (tmp_path / "report.html").read_text()


def test_a_run_with_no_episode_yet_takes_whichever_model_answers(tmp_path):
    with Endpoint([said_by("a"), said_by("b")]) as endpoint:
        run(model(endpoint.url), tmp_path, episodes=1)
        (tmp_path / "episodes.jsonl").write_text("")
        run(model(endpoint.url), tmp_path, episodes=1)
    assert read_manifest(tmp_path).identity.served_by == "b"


@pytest.mark.parametrize(("second", "runs"), [("a", 1), ("b", 2)])
def test_shards_merge_across_hosts_and_not_across_models(second, runs, tmp_path):
    for index, name in enumerate(["a", second], 1):
        with Endpoint([said_by(name)]) as endpoint:
            run(model(endpoint.url), tmp_path / str(index), episodes=2, shard=(index, 2))
    assert len(open_runs([tmp_path / "1", tmp_path / "2"])) == runs


@pytest.mark.parametrize(
    ("path", "options", "reason"),
    [
        ("/sk-secret/v1", {}, "the path of the endpoint's address"),
        ("/v1", {"request": {"reasoning_effort": "high"}}, "request"),
        ("/v1", {"temperature": 1.0}, "request"),
        ("/v1", {"native_tools": True}, "request"),
    ],
)
def test_another_path_or_request_is_another_agent(path, options, reason, tmp_path):
    with Endpoint([APPROVE, SERVER_ERROR]) as endpoint:
        run(model(endpoint.url), tmp_path, episodes=2)
        before, other = contents(tmp_path), model(endpoint.url.replace("/v1", path), **options)
        with pytest.raises(ClaimcourtError, match=f"differs in {reason}"):
            run(other, tmp_path, episodes=2)
        with pytest.raises(ClaimcourtError, match=f"differs in {reason}"):
            evaluated_agent(tmp_path, other)
    assert contents(tmp_path) == before and endpoint.served == 2


def test_such_runs_compare_and_keep_no_secret_of_the_path_or_the_request(tmp_path):
    with Endpoint() as endpoint:
        run(model(endpoint.url), tmp_path / "plain", episodes=1)
        run(model(endpoint.url, request={"api_key": "sk-secret"}), tmp_path / "keyed", episodes=1)
        with pytest.raises(ClaimcourtError, match="Every episode failed"):
            run(model(f"{endpoint.url}/sk-secret"), tmp_path / "path", episodes=1)
    assert len(open_runs([tmp_path / "plain", tmp_path / "keyed"])) == 2
    assert not [path for path in tmp_path.glob("*/*") if b"sk-secret" in path.read_bytes()]


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ("model-2.safetensors", "weights"),
        ("config.json", "the model's setup"),
        ("chat_template.jinja", "the model's setup"),
    ],
)
def test_a_changed_model_folder_is_another_agent_and_so_is_an_adapter_on_it(file, reason, tmp_path):
    base = whole_model(tmp_path / "base")
    tuned = adapter(tmp_path / "tuned", base)
    for folder in (base, tuned):
        run_of(folder, folder / "run")
    (base / file).write_text("new")
    for folder, differs in ((base, reason), (tuned, "the model's setup")):
        with pytest.raises(ClaimcourtError, match=f"differs in {differs}"):
            run_of(folder, folder / "run")


def test_an_adapter_at_another_scale_is_another_agent(tmp_path):
    run_of(adapter(tmp_path / "a", lora_alpha=2), tmp_path / "run")
    run_of(adapter(tmp_path / "b", lora_alpha=2, peft_version="later"), tmp_path / "run", IDLE)
    with pytest.raises(ClaimcourtError, match="differs in the model's setup"):
        run_of(adapter(tmp_path / "c", lora_alpha=4), tmp_path / "run")


@pytest.mark.parametrize("make", [whole_model, adapter])
def test_a_renamed_model_resumes_and_its_shards_merge(make, tmp_path):
    old, new = make(tmp_path / "old"), tmp_path / "new"
    first = run_of(old, tmp_path / "1", shard=(1, 2))
    old.rename(new)
    run_of(new, tmp_path / "2", shard=(2, 2))
    assert [len(merged) for merged in open_runs([tmp_path / "1", tmp_path / "2"])] == [2]
    assert run_of(new, tmp_path / "1", IDLE, shard=(1, 2)).metrics == first.metrics


@pytest.mark.parametrize("stored_as", [1, 2])
def test_a_renamed_training_run_keeps_its_evaluation(stored_as, tmp_path):
    old, new = adapter(tmp_path / "old"), tmp_path / "new"
    first = run_of("old", old / "after", label="after")
    if stored_as == 1:
        stored = json.loads((old / "after" / "run.json").read_text())
        stored["settings"]["weights"] = None
        del stored["identity"], stored["texts"]
        (old / "after" / "run.json").write_text(json.dumps(stored | {"format": 1}))
    old.rename(new)
    assert run_of("new", new / "after", IDLE, label="after").metrics == first.metrics
    (new / "adapter_model.safetensors").write_text("trained on")
    with pytest.raises(ClaimcourtError, match="differs in weights"):
        run_of("new", new / "after", label="after")


def test_a_renamed_table_resumes_and_compares(tmp_path):
    _, line = imported(tmp_path, claims(100))
    first = run("random", tmp_path / "run", task=line.folder, episodes=5)
    moved = line.folder.rename(tmp_path / "renamed")
    run(Dropout(lambda game: True), tmp_path / "other", task=moved, episodes=5)
    assert len(open_runs([tmp_path / "run", tmp_path / "other"])) == 2
    assert run("random", tmp_path / "run", task=moved, episodes=5).metrics == first.metrics


@pytest.mark.parametrize("second", [{"episodes": 100}, {"shard": (2, 2)}, {"manual": True}])
def test_runs_on_reworded_papers_are_neither_paired_nor_merged(second, tmp_path, monkeypatch):
    same = {"task": "py:examples.loans.line:Loans", "episodes": 10, "shard": (1, 2)}
    run("blind", tmp_path / "old", **same)
    run("blind", tmp_path / "alike", **same | second)
    monkeypatch.setitem(WORDINGS, "arrears", (["Paid up."], ["Behind."]))
    run("blind", tmp_path / "new", **same | second)
    assert open_runs([tmp_path / "old", tmp_path / "alike"])
    with pytest.raises(ClaimcourtError, match="cannot be compared: they differ in wording"):
        open_runs([tmp_path / "old", tmp_path / "new"])
    run("blind", tmp_path / "brief", **same, detail="brief")  # whose wording is compared with neither's
    with pytest.raises(ClaimcourtError, match="cannot be compared: they differ in wording"):
        open_runs([tmp_path / "brief", tmp_path / "old", tmp_path / "new"])


def test_runs_of_two_editions_each_open_and_never_meet(tmp_path, monkeypatch):
    edition, reason = FraudLine.edition, "edition of the fraud line .* deals other claims"
    run("blind", tmp_path / "old", episodes=4, shard=(1, 2))
    before = contents(tmp_path / "old")
    monkeypatch.setattr(FraudLine, "edition", edition + 1)
    run("blind", tmp_path / "new", episodes=4, shard=(2, 2))
    assert [open_runs([tmp_path / name])[0].manifest.edition for name in ("old", "new")] == [
        edition,
        edition + 1,
    ]
    with pytest.raises(ClaimcourtError, match=reason):
        open_runs([tmp_path / "old", tmp_path / "new"])
    with pytest.raises(ClaimcourtError, match=reason):
        run("blind", tmp_path / "old", episodes=4, shard=(1, 2))
    assert contents(tmp_path / "old") == before


def test_a_runs_agent_plays_again_until_another_model_answers(tmp_path):
    with Endpoint([*map(said_by, "aab")]) as endpoint:
        settings = Settings.of("openai:mock", endpoint.url, episodes=1)
        evaluate(settings.load_agent(endpoint.url), settings, tmp_path)
        agent, dealer = evaluated_agent(tmp_path, base_url=endpoint.url), Dealer.of()
        assert next(agent.play([dealer.game(0)])).done
        with pytest.raises(ClaimcourtError, match="now answers as 'b'"):
            next(agent.play([dealer.game(1)]))
        with pytest.raises(ClaimcourtError, match="a run of openai:mock, and not of openai:other"):
            evaluated_agent(tmp_path, "openai:other", base_url=endpoint.url)


def test_a_runs_agent_may_have_moved_and_not_changed(tmp_path, monkeypatch):
    monkeypatch.setattr("claimcourt.agents.registry.load_agent", lambda name, **_: load_agent("blind"))
    old, new = whole_model(tmp_path / "old"), tmp_path / "new"
    run_of(old, tmp_path / "run")
    shutil.move(old, new)
    assert next(evaluated_agent(tmp_path / "run", f"hf:{new}").play([Dealer.of().game(0)])).done
    (new / "model-1.safetensors").write_text("new")
    for name in (None, f"hf:{new}"):
        with pytest.raises(ClaimcourtError, match="moved or changed since the run"):
            evaluated_agent(tmp_path / "run", name)


def test_a_format_1_run_still_knows_its_agents_code(tmp_path):
    run(PythonAgent(lambda observation: APPROVE), tmp_path, episodes=1)
    stored = json.loads((tmp_path / "run.json").read_text())
    code = stored.pop("identity")["code"]
    (tmp_path / "run.json").write_text(json.dumps(stored | {"format": 1, "code": code}))
    with pytest.raises(ClaimcourtError, match="differs in the agent's code"):
        run(PythonAgent(lambda observation: "deny"), tmp_path, episodes=1)
