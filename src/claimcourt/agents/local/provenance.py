"""What a trained model was trained on: the prompts to give it, and a warning on claims that are new to it."""

import json
import logging
from pathlib import Path

from claimcourt.agents.local.adapter_info import AdapterInfo, Prompt
from claimcourt.agents.local.codec import Codec
from claimcourt.agents.prompt import format_1_prompt
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.fraud.line import FIRST_EDITION, FraudLine
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line
from claimcourt.world.book import read_book

_log = logging.getLogger(__name__)


def prompt_of(line: Line, detail: Detail, codec: Codec) -> Prompt:
    """That of a model trained now."""
    text, menu = codec.instructions(line, detail), tuple(choice.words for choice in line.menu)
    questions = {finding: tuple(asked) for finding, asked in line.questions.items()}
    return Prompt(
        line=line.name, digest=line.digest, edition=line.edition, text=text, menu=menu, questions=questions
    )


class Provenance:
    def __init__(self, folder: Path, info: AdapterInfo) -> None:
        self._folder, self._info, self.mode = folder, info, info.mode
        self._editions = {prompt.digest: prompt.edition for prompt in reversed(info.prompts)}
        if info.format == 1 and (folder / "recipe.json").is_file():
            self._editions = dict.fromkeys(
                json.loads((folder / "recipe.json").read_bytes())["digests"].values(), 1
            )
        self.learned_while_thinking = info.format == 1 and info.mode == "free"
        """Whether it was trained in its base model's chat template as that stands."""
        self._warned: set[str] = set()

    def prompt(self, line: Line, codec: Codec) -> Prompt | None:
        """The one for this very book or table, or else the latest for its line. None for a line never met."""
        prompts = sorted(self._info.prompts, key=lambda prompt: prompt.digest != line.digest)
        if self._info.format == 1 and (_is_graded(line) or self.mode == "free"):
            prompts = [self._format_1_prompt(line, codec)]
        prompt = next((prompt for prompt in prompts if prompt.line == line.name), None)
        if prompt and not any(choice.decision and choice.words in prompt.menu for choice in line.menu):
            raise ClaimcourtError(
                f"{self._folder} was trained on a menu that has none of this book's decisions."
            )
        return prompt

    def _format_1_prompt(self, line: Line, codec: Codec) -> Prompt:
        """Format 1 kept none. A book of its day still has the instructions and the menu of that day."""
        line, detail = FraudLine(read_book(FIRST_EDITION)) if _is_graded(line) else line, self._info.detail
        prompt = prompt_of(line, detail, codec)
        if self.mode == "free":
            return prompt.model_copy(update={"text": format_1_prompt(line, detail)})
        return prompt

    def warn_if_strange(self, episode: Episode) -> None:
        reason = self._difference(episode)
        if reason and reason not in self._warned:
            self._warned.add(reason)
            _log.warning(
                "%s was not trained on these claims, so expect less skill: %s.", self._folder, reason
            )

    def _difference(self, episode: Episode) -> str | None:
        info, line, detail = self._info, episode.line, episode.options.detail
        if (
            info.format == 1
            and _is_graded(line)
            and (not self._editions or read_book(FIRST_EDITION).digest in self._editions)
        ):
            return f"it knows the first edition of the fraud book, which `--book {FIRST_EDITION}` deals"
        if self._editions and line.digest not in self._editions:
            return "it learned another book or table"
        if info.mode == "notes" and line.questions and not episode.case.plan:
            return "it takes notes on generated claims, and this one is fixed"
        if detail != info.detail:
            return f"it learned them in {info.detail} detail"
        if detail == "full" and self._editions.get(line.digest, 1) != line.edition:
            return "it learned an earlier edition of the papers"
        return None


def _is_graded(line: Line) -> bool:
    return isinstance(line, FraudLine) and line.book.format > 1
