"""Building a pydantic model from values that our own code made, without validating them again."""

from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)


def unchecked(model: type[Model], fields: dict[str, Any]) -> Model:
    """Takes over `fields`, which must hold every field of the model, in order and of the right type.

    Validation is a tenth of a step, and `model_construct` is slower still, so this restores the model
    as unpickling does.
    """
    instance = model.__new__(model)
    instance.__setstate__(
        {
            "__dict__": fields,
            "__pydantic_fields_set__": _names(model),
            "__pydantic_extra__": None,
            "__pydantic_private__": None,
        }
    )
    return instance


@cache
def _names(model: type[BaseModel]) -> set[str]:
    return set(model.model_fields)
