"""What the model and project formats share: a versioned header, migration, and refusing a damaged file."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from ransac_explorer import __version__
from ransac_explorer.core.atomic import PathLike
from ransac_explorer.core.records import Json, Record, as_json

Content = TypeVar("Content", bound=Record)


def unchanged(old: Json) -> Json:
    """A migration that changes nothing. Its version adds fields that an older program must not ignore."""
    return old


class FormatError(ValueError):
    """A stored file cannot be used; the message says why."""


@dataclass(frozen=True)
class Format(Generic[Content]):
    """`migrations[0]` turns the content of version 1 into that of version 2, and so on up to `schema`.

    Add one whenever an older program could misread a newer file.
    """

    noun: str
    schema: type[Content]
    migrations: tuple[Callable[[Json], Json], ...]

    @property
    def name(self) -> str:
        return f"ransac-explorer-{self.noun}"

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def dumps(self, content: Content) -> str:
        header = {"format": self.name, "version": self.version, "written_by": __version__}
        # msgspec would write NaN as null, and the file could then not be opened.
        return json.dumps(header | as_json(content), indent=1, allow_nan=False) + "\n"

    def loads(self, data: bytes, path: PathLike) -> Content:
        """The content of a file of any version up to this one. Call it inside `reading`."""
        content = msgspec.json.decode(data.removeprefix(BOM_UTF8)) if b"{" in data[:20] else None
        if not isinstance(content, dict) or content.get("format") != self.name:
            raise self.foreign(path)
        version = msgspec.convert(content["version"], int)
        if not 1 <= version <= self.version:
            raise FormatError(
                f"'{path}' has {self.noun} format {version}, and this program reads up to "
                f"{self.version}. Open it with a newer version of RANSAC Explorer."
            )
        for migrate in self.migrations[version - 1 :]:
            content = migrate(content)
        return msgspec.convert(content, self.schema)

    def foreign(self, path: PathLike) -> FormatError:
        return FormatError(f"'{path}' is not a RANSAC Explorer {self.noun}.")

    @contextmanager
    def reading(self, path: PathLike) -> Iterator[None]:
        """Damage can surface as any exception of any decoder; all of them mean the same to the user."""
        try:
            yield
        except FormatError:
            raise
        except Exception as error:
            readable = type(error) in (ValueError, msgspec.ValidationError)
            cause = f" ({' '.join(str(error).split()).rstrip('.')[:200]})" if readable else ""
            raise FormatError(f"'{path}' is a damaged {self.noun} and cannot be opened{cause}.") from error
