"""Building a pydantic model from values that our own code made, without validating them again."""

from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)

_set_fields, _set_names, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


def unchecked(model: type[Model], fields: dict[str, Any]) -> Model:
    """Takes over `fields`, which must hold every field of the model, in order and of the right type.

    Validation adds an eighth to a step, which then misses the target of `benchmarks/step.py`, and
    `model_construct` is slower still. So this fills the four slots that unpickling does.
    """
    instance = object.__new__(model)
    _set_fields(instance, fields)
    _set_names(instance, _names(model))
    _set_extra(instance, None)
    _set_private(instance, None)
    return instance


@cache
def _names(model: type[BaseModel]) -> set[str]:
    return set(model.model_fields)
