"""From a text file's bytes to UTF-8."""

from tabduel.errors import InputError
from tabduel.tables.table import Finding


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, tuple[Finding, ...]]:
    findings: tuple[Finding, ...] = ()
    if encoding:
        data = _decode_as(data, encoding).removeprefix("\ufeff").encode()
    elif not data.isascii():
        from bs4 import UnicodeDammit

        # A byte-order mark decides, or else the first of these that fits. Statistical detectors
        # misread most tables in Windows-1252, which hold too few words for them.
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        found = decoded.original_encoding or ""
        if decoded.contains_replacement_characters or not found.startswith(("utf", "windows-1252")):
            raise _not_text(None)
        data = str(decoded.unicode_markup).encode()
        if found == "windows-1252":
            message = "The file was read as Windows-1252; --encoding names another."
            findings = (Finding("encoding", None, message),)
    if data.count(b"\x00", 0, 1000) > min(len(data), 1000) / 5:
        raise _not_text(encoding)
    return data, findings


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError as error:
        raise InputError(
            f"There is no encoding {encoding!r}; pass --encoding a name such as cp1251."
        ) from error
    except UnicodeError as error:
        raise _not_text(encoding) from error


def _not_text(encoding: str | None) -> InputError:
    return InputError(
        f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; name its encoding "
        "with --encoding, or give it the extension of its format, such as .parquet or .xlsx."
    )
