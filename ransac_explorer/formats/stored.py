"""What the model and project formats share: a versioned JSON header, and refusing a damaged file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ransac_explorer import __version__
from ransac_explorer.core.atomic import PathLike


class FormatError(ValueError):
    """A stored file cannot be used; the message says why."""


@dataclass(frozen=True)
class Format:
    """A stored format. Raise `version` whenever an older program could misread a newer file."""

    noun: str
    version: int

    @property
    def name(self) -> str:
        return f"ransac-explorer-{self.noun}"

    def dumps(self, content: dict[str, Any]) -> str:
        header = {"format": self.name, "version": self.version, "written_by": __version__}
        return json.dumps(header | content, indent=1, allow_nan=False, default=plain_number) + "\n"

    def loads(self, data: bytes, path: PathLike) -> dict[str, Any]:
        """The content, once its header is known to be ours. Call it inside `reading`."""
        content = json.loads(data) if b"{" in data[:20] else None
        if not isinstance(content, dict) or content.get("format") != self.name:
            raise self.foreign(path)
        if not 1 <= content["version"] <= self.version:
            raise FormatError(
                f"'{path}' has {self.noun} format {content['version']:d}, and this program reads up to "
                f"{self.version}. Open it with a newer version of RANSAC Explorer."
            )
        return content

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
            cause = f" ({str(error).rstrip('.')[:200]})" if type(error) is ValueError else ""
            raise FormatError(f"'{path}' is a damaged {self.noun} and cannot be opened{cause}.") from error


def plain_number(value: Any) -> Any:
    """For `json.dumps(default=...)`."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ValueError(f"A {type(value).__name__} cannot be saved in a file.")
