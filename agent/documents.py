"""Text and Markdown files for the archive."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..memory.errors import PagefaultError

SUFFIXES = (".txt", ".md", ".markdown")
MAX_BYTES = 100_000_000


class Document(NamedTuple):
    title: str
    text: str


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PagefaultError(f"{path} is larger than {MAX_BYTES // 10**6} MB; split it")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PagefaultError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise PagefaultError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise PagefaultError(f"{path} is not UTF-8 text; save it as UTF-8")
    if not text.strip():
        raise PagefaultError(f"{path} is empty")
    return text


def read_documents(paths: Iterable[Path]) -> list[Document]:
    """A folder gives its text and Markdown files at any depth, but for hidden and empty ones."""
    documents: list[Document] = []
    for path in paths:
        if not path.is_dir():
            documents.append(Document(path.name, read_text(path)))
        elif files := [file for file in sorted(path.rglob("*")) if _is_document(file, path)]:
            documents += [Document(file.relative_to(path).as_posix(), read_text(file)) for file in files]
        else:
            raise PagefaultError(f"{path} holds no {', '.join(SUFFIXES)} files")
    return documents


def _is_document(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.suffix.lower() in SUFFIXES and not hidden and file.is_file() and file.stat().st_size > 0
