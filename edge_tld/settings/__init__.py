"""Every table of the configuration file. Nothing here imports the rest of the service, OpenCV or the compiler."""

from pydantic import BaseModel, ConfigDict


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
