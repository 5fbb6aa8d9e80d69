"""A stamp: what a step's results were made from, and what they were when it finished."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from eend.config import Config
from eend.errors import InputError, refuse_newer
from eend.formats.settings import differences
from eend.formats.text import read_text, write_lines
from eend.outputs.fingerprint import fingerprint, listing_digest, released_fingerprint

VERSION = 2
_CONTENT = "content"  # starts the value of an input, as against that of a setting


@dataclass(frozen=True)
class Stamp:
    """``place`` is where the results were made, and ``begun_by`` the experiment that asked.

    ``results`` holds a digest of each file. A stamp of version 1 has none of these three.
    """

    made_from: dict[str, str]
    state: Literal["reserved", "begun", "finished"]
    place: str = ""
    begun_by: str = ""
    results: dict[str, str] = field(default_factory=dict)
    version: int = VERSION


def write_stamp(path: Path, stamp: Stamp) -> None:
    write_lines(path, [json.dumps(asdict(stamp), indent=1)])


def read_stamp(path: Path) -> Stamp | None:
    if not path.exists():
        return None
    try:
        content = json.loads(read_text(path))
        refuse_newer(path, content["version"], VERSION)
        if content["version"] == 1:
            made_from = _in_present_terms(dict(content["made_from"]))
            return Stamp(made_from, "finished" if content["finished"] else "begun", version=1)
        return Stamp(**content)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: damaged, or not a cb-eend stamp; move it away to have its step run again"
        ) from error


def _in_present_terms(old: dict[str, str]) -> dict[str, str]:
    """Rename the settings of a version 1 stamp, and add the one that it left unsaid."""
    if "compress" in old:
        return {k if k in ("compress", "data") else f"features.{k}": v for k, v in old.items()}
    for key, value in re.findall(r"(\w+): (\S+)", old.pop("decoding", "")):
        old[f"decoding.{key}"] = value
    if old.get("write-audio", "false") != "false":
        old["sample-rate"] = "8000"
    return old


def section_values(config: Config, sections: list[str]) -> dict[str, str]:
    every = asdict(config)
    return {f"{name}.{key}": str(value) for name in sections for key, value in every[name].items()}


@dataclass(frozen=True)
class Sources:
    """What a step is asked to make its results from.

    ``listings`` are corpora of which only the names of the files count.
    """

    values: Mapping[str, str]
    inputs: Mapping[str, list[Path]]
    listings: tuple[Path, ...] = ()

    @cached_property
    def _fixed(self) -> dict[str, str]:
        return self._describe(fingerprint)

    def _describe(self, digest: Callable[[Path], str]) -> dict[str, str]:
        inputs = {
            name: " ".join([_CONTENT, *map(digest, paths)]) for name, paths in self.inputs.items()
        }
        return {**self.values, **inputs}

    def made_from(self) -> dict[str, str]:
        """The listings are read anew each time, since a step may download its corpus."""
        listed = [_CONTENT, *map(listing_digest, self.listings)]
        return self._fixed | ({"corpus": " ".join(listed)} if self.listings else {})

    def changes_since(self, stamp: Stamp) -> str:
        """Say in words what differs from the stamp; nothing if all is the same."""
        old = dict(stamp.made_from)
        if stamp.version == 1:
            new = self._describe(released_fingerprint)
            for values in (old, new) if "command" in old and "command" in new else ():
                values["command"] = " ".join(w for w in values["command"].split() if "/" not in w)
        else:
            new = self.made_from()
        # A setting that is newer than the stamp had its default.
        defaults = section_values(Config(), list(asdict(Config())))
        old = {key: defaults[key] for key in new if key in defaults} | old
        inputs = [key for key, value in (old | new).items() if value.startswith(f"{_CONTENT} ")]
        changed = [f"the {key} changed" for key in inputs if old.pop(key, "") != new.pop(key, "")]
        return "; ".join([*differences(old, new), *changed][:3])
