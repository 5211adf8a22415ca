"""What an agent sends, and the typed tool call that it is read as."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
from pydantic_core import core_schema

from claimcourt.world.confidence import NUMBERS, Label, as_number, oriented

Name = Annotated[str, Field(max_length=200)]
Prose = Annotated[str, Field(max_length=4000)]
Probability = Annotated[float, Field(ge=0, le=1, strict=True)]
Confidence = Annotated[
    Label | float,
    GetPydanticSchema(
        lambda source, handler: core_schema.union_schema(
            [core_schema.literal_schema(list(NUMBERS)), core_schema.float_schema(ge=0, le=1, strict=True)],
            custom_error_type="confidence",
            custom_error_message="Should be HIGH, MED, LOW or a number from 0 to 1",
        )
    ),
]


HOW_SURE = ("confidence", "probability_payable")
"""The fields in which a decision says how sure it is."""


class Action(BaseModel):
    """One move. A tool's arguments go in `parameters` or beside `action_type`, as you prefer.

    A field that is null counts as left out.
    """

    model_config = ConfigDict(extra="allow")

    action_type: Name
    parameters: dict[str, Any] | None = Field(default_factory=dict)
    reasoning: Prose | None = ""
    confidence: Confidence | None = None
    probability_payable: Probability | None = None

    def stated(self, approves: bool) -> float | None:
        """The probability that the claim is payable: as it was sent, or else as the confidence has it."""
        if self.probability_payable is None and self.confidence is not None:
            return oriented(as_number(self.confidence), approves)
        return self.probability_payable

    def arguments(self) -> dict[str, Any]:
        within, beside = self.parameters or {}, self.__pydantic_extra__
        if beside:
            return within | {name: value for name, value in beside.items() if value is not None}
        return within


class Tool(BaseModel):
    """The arguments of one kind of action. Its docstring and fields are what a model is told."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]
    decides: ClassVar[bool] = False
    """It ends the episode, and takes a `confidence` or a `probability_payable`."""


@dataclass(slots=True)
class ParsedAction:
    """An action that an episode has validated, with its arguments as a call of one of the line's tools."""

    action: Action
    call: Tool

    def plain(self) -> dict[str, Any]:
        """Only what was validated, as JSON in the form that the prompt asks for."""
        return {
            "action_type": self.action.action_type,
            "parameters": self.call.model_dump(mode="json", exclude_unset=True),
            **self.action.model_dump(include={"reasoning", *HOW_SURE}, exclude_defaults=True),
        }


@cache
def bare(tool: type[Tool]) -> Tool | None:
    """The call with no arguments, to share between steps; None unless every default is a text or null."""
    fixed = all(isinstance(field.default, str | None) for field in tool.model_fields.values())
    return tool() if fixed else None
