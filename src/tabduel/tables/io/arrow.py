"""Arrow tables and the formats that hold them: Parquet, folders of Parquet parts, and Feather."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.table import Finding, RawTable
from tabduel.tables.text import TEXT

PARQUET = {".parquet", ".pq"}


def to_frame(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """A null does not change its column's dtype, so integers never become floats."""
    if any(map(pa.types.is_dictionary, table.schema.types)):
        table = table.cast(with_int32_codes(table.schema))
    frame = table.to_pandas(
        types_mapper=_pandas_dtype, integer_object_nulls=True, maps_as_pydicts="lossy"
    )
    # Parquet keeps a dictionary of strings, but only pandas' metadata tells of one of numbers.
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    declared = {each["name"] for each in described if each["pandas_type"] == "categorical"}
    levels = {label: "category" for label in frame if str(label) in declared}
    return frame.astype(levels) if levels else frame


def with_int32_codes(schema: pa.Schema) -> pa.Schema:
    """pandas takes no unsigned codes for its categories, and its own may be too small for more."""

    def widen(field: pa.Field) -> pa.Field:
        if not pa.types.is_dictionary(kind := field.type):
            return field
        return field.with_type(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))

    return pa.schema(map(widen, schema), schema.metadata)


def _pandas_dtype(kind: pa.DataType) -> Any:
    if pa.types.is_integer(kind):
        return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
    if kind in (pa.string(), pa.large_string()):
        return TEXT
    return pd.BooleanDtype() if pa.types.is_boolean(kind) else None


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A stored index is a column if it has a name that no column has."""
    named = [name for name in frame.index.names if name and name not in frame]
    return frame.reset_index(named) if named else frame


def read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    return with_named_index(to_frame(file.read()))


def read_feather(data: bytes) -> pd.DataFrame:
    reader = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
    return with_named_index(to_frame(reader(data).read_all()))


def read_parquet_folder(folder: Path) -> RawTable:
    """The parts in the order of their names. A subfolder like `region=EU` gives a column."""
    import pyarrow.dataset

    parts = sorted(filter(_is_part, (p.relative_to(folder) for p in folder.rglob("*"))), key=_order)
    paths = [(folder / part).as_posix() for part in parts if (folder / part).is_file()]
    if not paths:
        raise InputError(
            f"{str(folder)!r} is a folder with no Parquet files; pass a file that holds one table."
        )
    # Left to itself, Arrow would read the key 0389 as 389, and only the first part's columns.
    keys = [name.split("=")[0] for part in parts for name in part.parent.parts if "=" in name]
    schemas = [
        part.physical_schema
        for part in pyarrow.dataset.dataset(paths, format="parquet").get_fragments()
    ]
    stored = pa.unify_schemas(schemas, promote_options="permissive")
    partitions = pa.schema((k, pa.string()) for k in dict.fromkeys(keys) if k not in stored.names)
    dataset = pyarrow.dataset.dataset(
        paths,
        pa.unify_schemas([stored, partitions]),
        format="parquet",
        partitioning=pyarrow.dataset.partitioning(partitions, flavor="hive"),
        partition_base_dir=folder.as_posix(),
    )
    limits.check_shape(dataset.count_rows(), len(dataset.schema))
    message = f"The folder's Parquet files were read as one table: {len(paths):,}."
    frame = with_named_index(to_frame(dataset.to_table()))
    return RawTable(frame, (Finding("layout", None, message),))


def _is_part(path: Path) -> bool:
    """Spark and its like keep their own files under names such as `_temporary`."""
    hidden = any(name.startswith((".", "_")) and "=" not in name for name in path.parts)
    return path.suffix.lower() in PARQUET and not hidden


def _order(path: Path) -> tuple[str, Path]:
    """Part 2 comes before part 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix()), path
