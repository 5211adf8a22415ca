"""The options of `reset` that every line takes."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from claimcourt.lines.actions import Name

Split = Literal["train", "test", "shift"]
Detail = Literal["full", "brief"]
Scheme = Literal["proper", "expected", "log", "rlcr", "matrix", "accuracy", "training", "evaluation", "grade"]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    task_id: Name = "docket"
    seed: Annotated[int, Field(ge=0, lt=2**64)] | None = None
    split: Split = "train"
    salt: Name = ""
    detail: Detail = "full"
    manual: bool = False
    reward: Scheme | None = None
    run_id: Name | None = None

    def key(self, seed: int, filters: str = "None|None|None|None") -> bytes:
        """All that decides which claim is dealt. How it is worded and scored does not.

        `filters` spells a line's own. Its default is hashed too, so any other would deal other claims.
        """
        return f"{self.task_id}|{self.split}|{seed}|{filters}|{self.salt}".encode(errors="replace")

    @property
    def filters(self) -> tuple[str, ...]:
        """The names of those options of one line's own that are set."""
        return ()

    @property
    def narrows(self) -> bool:
        """Whether these options tell something about the truth."""
        return False
