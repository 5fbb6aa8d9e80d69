"""Check everything that run.sh will need, list all that is missing, or else write the LDC data.

The results are CORPORA/PART for two parts of CALLHOME, and CORPORA/telephone for training.
"""

import argparse
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from disk_space import lacking_space

from eend.corpora.catalogue import (
    CORPORA,
    MIRROR,
    CorpusCopy,
    check_open,
    download,
    find_releases,
    prepare,
)
from eend.corpora.telephone import DECODER, with_given_segments
from eend.datadir.combining import combine
from eend.datadir.directory import DataDir
from eend.datadir.storage import save
from eend.datadir.validation import describe
from eend.errors import InputError

TELEPHONE = [name for name, corpus in CORPORA.items() if corpus.releases and name != "callhome"]
_OPEN_CORPORA = {"musan": "S", "rirs": "S", "librispeech": "S0"}  # and the sets that use each


class Problems(list[str]):
    @contextmanager
    def noting(self, subject: str) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self.append(f"{subject}: {error}")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in (
        "ldc",
        "callhome",
        "segments",
        "downloads",
        "data",
        "feats",
        "corpora",
        *_OPEN_CORPORA,
    ):
        parser.add_argument(f"--{folder}", type=lambda text: Path(text) if text else None)
    for switch in ("download", "skip-missing", "check-space", "compress"):
        parser.add_argument(f"--{switch}", type=lambda text: text == "true")
    for words in ("sets", "parts", "cmds", "librispeech-parts"):
        parser.add_argument(f"--{words}", type=lambda text: text.replace(",", " ").split())
    parser.add_argument("--url", type=lambda text: text or MIRROR)
    parser.add_argument("--num-train", type=int)
    parser.add_argument("--num-bins", type=int)
    return parser.parse_args()


def _read_licensed(corpus: str, root: Path, args: argparse.Namespace) -> dict[str, DataDir]:
    copy = CorpusCopy(corpus, [root], args.downloads)
    if args.download and not corpus.startswith("swbd"):
        download(copy, args.url)  # only a small key
    return prepare(copy)


def _read_callhome(args: argparse.Namespace) -> dict[str, DataDir]:
    root = args.callhome or (args.ldc and find_releases("callhome", args.ldc).get("LDC2001S97"))
    if not root:
        raise InputError("name LDC2001S97 with --callhome, or put it in the folder of --ldc")
    every = _read_licensed("callhome", root, args)
    return {part: every[part] for part in args.parts}


def _read_telephone(args: argparse.Namespace, problems: Problems) -> DataDir:
    if not (args.ldc and args.ldc.is_dir()):
        raise InputError("name with --ldc the folder that holds LDC98S75, LDC2006S44 and the rest")
    parts, absent = {}, []
    for corpus in TELEPHONE:
        found = find_releases(corpus, args.ldc)
        absent += [number for number in CORPORA[corpus].releases if number not in found]
        if found:
            with problems.noting(corpus):
                parts[Path(corpus)] = _read_licensed(corpus, args.ldc, args)["."]
    lacks = f"{args.ldc} lacks {', '.join(absent)}"
    if len(absent) == sum(len(CORPORA[corpus].releases) for corpus in TELEPHONE):
        raise InputError(f"{lacks}; add some, or adapt without training by --model bundled")
    if absent and not args.skip_missing:
        problems.append(f"training corpora: {lacks}; to go on without, add --skip-missing true")
    elif absent:
        logging.warning("%s, so this is less data than the paper's", lacks)
    return combine(parts) if parts else DataDir()


def _check_open_corpus(corpus: str, args: argparse.Namespace) -> bool:
    """Whether it is still to be downloaded."""
    root = getattr(args, corpus) or args.downloads
    try:
        check_open(
            CorpusCopy(corpus, [root], parts=args.librispeech_parts * (corpus == "librispeech"))
        )
    except InputError:
        if not args.download or getattr(args, corpus):
            raise
        return True
    return False


def _missing_tools(args: argparse.Namespace, sets: dict[str, DataDir]) -> Iterator[str]:
    entries = (entry for data in sets.values() for entry in data.wavs.values())
    if any(entry.startswith(DECODER) for entry in entries) and not shutil.which(DECODER):
        yield f"{DECODER}: the audio is shorten-compressed; put the LDC's {DECODER} on PATH"
    for launcher in sorted(set(args.cmds)):
        if not shutil.which(launcher):
            yield f"{launcher}: no such launcher; correct cmd.sh"
        elif os.path.basename(launcher).startswith("slurm.") and not shutil.which("sbatch"):
            yield f"sbatch: not on PATH; without Slurm, choose run.py for {launcher} in cmd.sh"


def survey(args: argparse.Namespace) -> tuple[dict[str, DataDir], Problems]:
    sets: dict[str, DataDir] = {}
    problems, to_download = Problems(), []
    with problems.noting("callhome"):
        sets |= _read_callhome(args)
    if args.sets:
        with problems.noting("training corpora"):
            sets["telephone"] = _read_telephone(args, problems)
    if args.segments and "telephone" in sets:
        with problems.noting("--segments"):
            sets["telephone"] = with_given_segments(sets["telephone"], args.segments)
    for corpus, user in _OPEN_CORPORA.items():
        with problems.noting(f"--{corpus}"):
            if any(name.startswith(user) for name in args.sets) and _check_open_corpus(
                corpus, args
            ):
                to_download.append(corpus)
    problems += _missing_tools(args, sets)
    if args.check_space:
        problems += lacking_space(args, sets, to_download)
    return sets, problems


def main() -> None:
    logging.basicConfig(format="%(message)s")
    args = _parse_arguments()
    sets, problems = survey(args)
    if problems:
        sys.exit("\n  ".join(["The recipe cannot start. What it lacks:", *problems]))
    for name, data in sets.items():
        save(args.corpora / name, data)
        print(f"{args.corpora / name}: {describe(data)}")


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as failure:
        sys.exit(str(failure))
