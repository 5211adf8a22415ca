import re
from pathlib import Path

import pytest
from typer.main import get_command

from claimcourt.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", text(page), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
