"""A model's file: a zip archive of JSON, safetensors and, if need be, skops. None holds code."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import safetensors.numpy

from graphbench_mgnn.errors import InputError
from graphbench_mgnn.models.predictors import Packed

FORMAT, FORMAT_VERSION = "graphbench-mgnn model", 2
DETAILS, ARRAYS, OBJECTS = "model.json", "arrays.safetensors", "objects.skops"
FOREIGN = "it is damaged, or was not written by `fit`. Copy it again, or fit the model anew."


def to_archive(packed: Packed) -> bytes:
    header = {"format": FORMAT, "format_version": FORMAT_VERSION}
    arrays = {name: np.array(values, order="C") for name, values in packed.arrays.items()}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(DETAILS, json.dumps(header | packed.details, indent=1))
        archive.writestr(ARRAYS, safetensors.numpy.save(arrays))
        if packed.objects:
            archive.writestr(OBJECTS, packed.objects)
    return content.getvalue()


def from_archive(file: Path | io.BytesIO) -> Packed:
    """Read a model's file, whose checksums catch damage."""
    with zipfile.ZipFile(file) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise InputError(FOREIGN)  # ours aren't compressed, so none can unpack to terabytes
        details = json.loads(archive.read(DETAILS))
        if details["format"] != FORMAT:
            raise InputError(FOREIGN)
        if details["format_version"] > FORMAT_VERSION:
            raise InputError("it was written by a newer graphbench-mgnn. Upgrade to open it.")
        objects = archive.read(OBJECTS) if OBJECTS in archive.namelist() else b""
        return Packed(details, safetensors.numpy.load(archive.read(ARRAYS)), objects)


def is_model_file(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return {DETAILS, ARRAYS} <= {*archive.namelist()}
