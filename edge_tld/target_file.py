"""A saved target: a NumPy .npz archive of the model's arrays and one JSON header. Nothing in it is pickled."""

from __future__ import annotations

import os
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.frame import MAX_SIDE, MIN_SIDE
from edge_tld.tracking.snapshot import Snapshot

VERSION = 1
MAX_BYTES = 16 << 20

_Place = Annotated[float, Field(ge=-1e9, le=1e9)]
_Side = Annotated[float, Field(ge=1e-3, le=1e7)]
_FrameSide = Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)]


class _Versioned(BaseModel):
    version: int


class _Header(_Versioned):
    model_config = ConfigDict(allow_inf_nan=False)

    config: TrackerConfig
    first_box: tuple[_Place, _Place, _Side, _Side]
    last_box: tuple[_Place, _Place, _Side, _Side]
    frame_size: tuple[_FrameSide, _FrameSide]
    mixed: bool


_Model = TypeVar("_Model", bound=_Versioned)


def write_target(path: str | os.PathLike[str], snapshot: Snapshot) -> None:
    """Replace the file whole or not at all, even if the power fails."""
    path = Path(path)
    header = _Header(
        version=VERSION,
        config=snapshot.config,
        first_box=snapshot.first_box,
        last_box=snapshot.last_box,
        frame_size=snapshot.frame_size,
        mixed=snapshot.mixed,
    )
    arrays = {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8), **snapshot.arrays}
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def read_target(path: str | os.PathLike[str]) -> Snapshot:
    """Raises `ValueError` if the file is damaged or from a later release, and `OSError` if it cannot be opened."""
    with Path(path).open("rb") as file:
        try:
            _check_size(os.fstat(file.fileno()).st_size)
            with zipfile.ZipFile(file) as archive:
                _check_size(sum(entry.file_size for entry in archive.infolist()))
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                    for name in archive.namelist()
                }
            text = arrays.pop("header").tobytes()
        except Exception as error:  # zipfile and NumPy raise a dozen kinds between them
            raise ValueError(f"it is damaged, or is not a saved target ({error})") from error
    if (version := _parsed(_Versioned, text).version) != VERSION:
        raise ValueError(f"it has format {version}, and this release reads format {VERSION}: upgrade edge-tld")
    header = _parsed(_Header, text)
    return Snapshot(
        header.config, Box(*header.first_box), Box(*header.last_box), header.frame_size, header.mixed, arrays
    )


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it holds over {MAX_BYTES >> 20} MB")


def _parsed(model: type[_Model], text: bytes) -> _Model:
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"its {'.'.join(map(str, fault['loc'])) or 'header'} is wrong ({fault['msg']})") from error
