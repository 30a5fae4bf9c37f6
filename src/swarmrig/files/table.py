"""The base of every table in a scenario or study file. It needs pydantic, so nothing that flies imports it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Whole = Annotated[int, Field(strict=True)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(ge=0, le=1, description="a share from 0 to 1, such as 0.2 for 20%")]
Metres = Annotated[float, Field(strict=True, ge=0, description="metres, 0 or more, or inf")]
Point = tuple[Whole, Whole]


class Table(BaseModel):
    """One table of a TOML file. A field's `description` is shown to whoever gives it a value that it refuses."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
