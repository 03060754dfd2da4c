"""A file's text or sheets. Its content says which it has: platforms call plain text ".xls" too."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path

import pandas as pd
from charset_normalizer import CharsetMatch, from_bytes
from python_calamine import CalamineError

from fishguard.water.logs.options import LogError
from fishguard.water.names import count_native_words

MAX_BYTES = 500_000_000  # unpacked
MAX_SHEET_CELLS = 50_000_000
_TOO_LARGE = f"larger than {MAX_BYTES // 1_000_000} MB; split it, by year for example"
_HEAD_BYTES = 100_000
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "cp950", "cp932", "cp1251"]


def read_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if path.stat().st_size > MAX_BYTES or len(raw := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise LogError(_TOO_LARGE)
    except (OSError, EOFError, zlib.error) as error:
        raise LogError(f"{getattr(error, 'strerror', None) or error}; check the path and the file") from None
    return raw


def is_workbook(raw: bytes) -> bool:
    return raw.startswith((_ZIP, _OLD_EXCEL))


def read_sheets(raw: bytes) -> dict[str, pd.DataFrame]:
    try:
        if raw.startswith(_ZIP):
            _refuse_huge(zipfile.ZipFile(io.BytesIO(raw)))
        return pd.read_excel(io.BytesIO(raw), None, header=None, dtype=object, engine="calamine")
    except (CalamineError, ValueError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise LogError(f"not a workbook that can be opened ({error}); save it again as xlsx or CSV") from None


def _refuse_huge(book: zipfile.ZipFile) -> None:
    """One stray cell in a far corner makes a small file's sheet too large for any memory."""
    if sum(part.file_size for part in book.infolist()) > MAX_BYTES:
        raise LogError(_TOO_LARGE)
    for name in book.namelist():
        with book.open(name) as part:
            corner = re.search(r'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4000).decode("latin-1"))
        columns = sum((ord(it) - 64) * 26**at for at, it in enumerate(corner[1][::-1])) if corner else 0
        if corner and columns * int(corner[2]) > MAX_SHEET_CELLS:
            raise LogError(
                f"a sheet reaches to cell {corner[1]}{corner[2]}; delete its unused rows and columns"
            )


def decode(raw: bytes, encoding: str | None) -> str:
    fitting = from_bytes(raw, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=100)
    if not (best := max(fitting, key=_fitness, default=None)):
        raise LogError(f"not text in {encoding or 'a usual encoding'}; name it, such as --encoding cp1250")
    if re.match(r"\s*<(?:!doctype|html|\?xml|table|meta)", str(best), re.I):
        raise LogError("a web page; open it in a spreadsheet, and save it as xlsx or CSV")
    # A logger that loses power leaves zeros in its file.
    return str(best).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def _fitness(text: CharsetMatch) -> tuple[bool, int, bool]:
    head = text.raw[:_HEAD_BYTES].decode(text.encoding, "ignore")
    return text.encoding.startswith("utf"), count_native_words(head), text.encoding == "cp1252"
