import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from claimcourt.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"(?<!<!-- not run -->\n)^```(python|sh|console)\n(.*?)^```", text(page), re.M | re.S)


def quick_commands(block):
    """Those that need no model, no server and no file of the reader's. Other tests run the rest."""
    lines = re.findall(r"^(?:\$ )?claimcourt ([^#\n]*)", block.replace("\\\n", " "), re.M)
    return [
        line for line in lines if not re.search(r"^(train|serve|merge)|openai:|hf:|mine|tsa|ours\.toml", line)
    ]


def follow(command):
    """Runs a command as a shell would split it, and gives its name."""
    words = shlex.split(command)
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, f"claimcourt {command} exited with {result.exit_code}: {result.output}"
    return words[0]


def test_a_command_that_exits_with_an_error_fails_the_manual():
    with pytest.raises(AssertionError, match="exited with 2"):
        follow("eval --agent rules")


def test_the_manual_can_be_followed_from_first_page_to_last_in_one_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    ran = Counter()
    for page in PAGES:
        namespace = {"__name__": "example"}
        for language, block in blocks(page):
            if language == "python":
                exec(compile(block, page.name, "exec"), namespace)
                ran[language] += 1
            else:
                ran.update(map(follow, quick_commands(block)))
    assert ran.keys() >= {"python", "eval", "sample", "import", "triage", "export", "book"}


def test_every_command_and_option_in_the_docs_exists():
    commands, shown = get_command(app).commands, []
    for page in PAGES:
        joined = text(page).replace("\\\n", " ")
        shown += re.findall(
            r"(?:^|`|-m )claimcourt ([a-z]+)([^`\n#]*)",
            "\n".join(re.findall(r"```sh\n.*?```|`[^`\n]+`", joined, re.S)),
            re.M,
        )
    assert len(shown) > 20
    for name, rest in shown:
        known = {"--help", *(flag for p in commands[name].params for flag in (*p.opts, *p.secondary_opts))}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= known, f"claimcourt {name}{rest}"


def test_the_first_episode_prints_what_the_page_shows(capsys):
    steps = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", text(ROOT / "docs/start.md"), re.S)
    assert len(steps) == 3
    namespace = {}
    for code, shown in steps:
        exec(code, namespace)
        printed = " ".join(capsys.readouterr().out.split())
        assert [part for part in shown.split("...") if " ".join(part.split()) not in printed] == []


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", text(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
