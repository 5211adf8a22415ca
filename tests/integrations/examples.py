"""The examples of docs/integrations.md that need a model, so that the tests can supply one."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/integrations.md"


def examples(heading, language="python"):
    section = PAGE.read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)\n```", section, re.DOTALL)
