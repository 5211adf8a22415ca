"""What the parts of a policy share: they are stored as JSON, and hold arrays."""

from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

_AS_LIST = PlainSerializer(lambda array: array.tolist())

Floats = Annotated[NDArray[np.float64], PlainValidator(partial(np.asarray, dtype=np.float64)), _AS_LIST]
Ints = Annotated[NDArray[np.intp], PlainValidator(partial(np.asarray, dtype=np.intp)), _AS_LIST]
Flags = Annotated[NDArray[np.bool_], PlainValidator(partial(np.asarray, dtype=np.bool_)), _AS_LIST]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
