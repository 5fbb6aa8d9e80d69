"""The corpora that ``eend prepare`` knows, and one way to ask for any of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eend.corpora import augmentation, callhome, conversations, librispeech, sre, switchboard
from eend.datadir.directory import DataDir
from eend.errors import InputError

MIRROR = "https://www.openslr.org/resources"


class Corpus(NamedTuple):
    title: str
    releases: tuple[str, ...] = ()  # its LDC numbers


CORPORA = {
    "librispeech": Corpus("LibriSpeech, OpenSLR 12 and 31"),
    "musan": Corpus("MUSAN's background noises, OpenSLR 17"),
    "musan-music": Corpus("MUSAN's music without vocals, OpenSLR 17"),
    "rirs": Corpus("simulated room responses, OpenSLR 26"),
    "ami": Corpus("AMI with BUT's AMI-diarization-setup, as DEST/train, dev and test"),
    "voxconverse": Corpus("VoxConverse, as DEST/dev and test"),
    "swbd2-phase1": Corpus("Switchboard-2 phase I", ("LDC98S75",)),
    "swbd2-phase2": Corpus("Switchboard-2 phase II", ("LDC99S79",)),
    "swbd2-phase3": Corpus("Switchboard-2 phase III", ("LDC2002S06",)),
    "swbd-cellular1": Corpus("Switchboard Cellular 1", ("LDC2001S13",)),
    "swbd-cellular2": Corpus("Switchboard Cellular 2", ("LDC2004S07",)),
    "sre2004": Corpus("NIST SRE 2004", ("LDC2006S44",)),
    "sre2005": Corpus("NIST SRE 2005", ("LDC2011S01", "LDC2011S04")),
    "sre2006": Corpus("NIST SRE 2006", ("LDC2011S09", "LDC2011S10", "LDC2012S01")),
    "sre2008": Corpus("NIST SRE 2008", ("LDC2011S05", "LDC2011S08")),
    "callhome": Corpus("CALLHOME, as DEST/partN (two speakers) and partN_all", ("LDC2001S97",)),
}


def find_releases(corpus: str, ldc: Path) -> dict[str, Path]:
    """Those of the corpus's releases that lie in ``ldc`` under their LDC numbers."""
    folders = {path.name.upper(): path for path in ldc.glob("*") if path.is_dir()}
    return {number: folders[number] for number in CORPORA[corpus].releases if number in folders}


@dataclass(frozen=True)
class CorpusCopy:
    """A user's copy of a corpus. ``key`` holds the labels that OpenSLR adds to an LDC release."""

    corpus: str
    roots: Sequence[Path]
    key: Path = Path("downloads")
    parts: Sequence[str] = ()
    microphone: str | None = None

    def __post_init__(self) -> None:
        if len(self.roots) > 1 and not self.corpus.startswith(("sre", "swbd", "ami", "vox")):
            raise InputError(f"{self.corpus} takes one source folder; quote a path with spaces")
        if self.parts and self.corpus != "librispeech":
            raise InputError("only librispeech has parts; leave out --parts")
        if self.microphone and self.corpus != "ami":
            raise InputError("only ami has a choice of microphones; leave out --mic")


def download(copy: CorpusCopy, mirror: str) -> None:
    """Fetch whatever OpenSLR has of the corpus and the copy lacks."""
    if copy.corpus == "librispeech":
        librispeech.download_librispeech(mirror, copy.roots[0], copy.parts)
    elif copy.corpus in ("musan", "musan-music"):
        augmentation.download_musan(mirror, copy.roots[0], copy.corpus == "musan-music")
    elif copy.corpus == "rirs":
        augmentation.download_rirs(mirror, copy.roots[0])
    elif copy.corpus == "callhome":
        callhome.download_callhome_key(mirror, copy.key)
    elif copy.corpus.startswith("sre"):
        sre.download_speaker_list(mirror, copy.key)
    elif CORPORA[copy.corpus].releases:
        raise InputError(f"{copy.corpus} is licensed by the LDC; leave out --download")
    else:
        raise InputError(f"{copy.corpus} is not on OpenSLR; fetch it yourself, without --download")


def check_open(copy: CorpusCopy) -> None:
    """Refuse a copy of an open corpus as ``prepare`` would, but without reading any audio."""
    for part in copy.parts:
        librispeech.part_folder(copy.roots[0], part)
    if not copy.parts:
        prepare(copy)


def prepare(copy: CorpusCopy) -> dict[str, DataDir]:
    """The corpus's data directories, by their paths below the destination."""
    # Given a folder of many releases, keep to this corpus's: they share file names.
    roots = [
        each for top in copy.roots for each in find_releases(copy.corpus, top).values() or [top]
    ]
    root = roots[0]
    if copy.corpus == "librispeech":
        return {".": librispeech.prepare_librispeech(root, copy.parts)}
    if copy.corpus == "musan":
        return {".": augmentation.prepare_musan_noises(root)}
    if copy.corpus == "musan-music":
        return {".": augmentation.prepare_musan_music(root)}
    if copy.corpus == "ami":
        return conversations.prepare_ami(roots, copy.microphone or "mix")
    if copy.corpus == "voxconverse":
        return conversations.prepare_voxconverse(roots)
    if copy.corpus == "rirs":
        return {".": augmentation.prepare_rirs(root)}
    if copy.corpus == "callhome":
        return callhome.prepare_callhome(root, copy.key)
    if copy.corpus.startswith("sre"):
        return {".": sre.prepare_sre(copy.corpus, roots, copy.key)}
    return {".": switchboard.prepare_switchboard(copy.corpus, roots)}
