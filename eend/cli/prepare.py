"""Make a data directory from a known corpus.

Files are found by name anywhere below SOURCE, in any letter case. SOURCE may also be a folder
of releases named by their LDC numbers. For example:
  eend prepare librispeech --download --parts dev-clean-2 downloads data/dev
  eend prepare sre2005 --download /ldc/LDC2011S01 /ldc/LDC2011S04 data/sre2005
  eend prepare ami /corpora/amicorpus AMI-diarization-setup data/ami
"""

import argparse
from pathlib import Path

from eend.corpora.catalogue import CORPORA, MIRROR, CorpusCopy, download, prepare
from eend.corpora.conversations import AMI_MICROPHONES
from eend.datadir.storage import save
from eend.datadir.validation import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    rows = (f"  {name:16}{', '.join([title, *ldc])}" for name, (title, ldc) in CORPORA.items())
    parser.epilog = "\n".join(["corpora:", *rows])
    parser.add_argument("corpus", choices=CORPORA, metavar="CORPUS", help="one of those below")
    parser.add_argument("roots", type=Path, nargs="+", metavar="SOURCE", help="the corpus's folder")
    parser.add_argument("dest", type=Path, metavar="DEST", help="the data directory to write")
    parser.add_argument("--parts", default="", metavar="A,B", help="of LibriSpeech (default: all)")
    parser.add_argument(
        "--mic",
        choices=AMI_MICROPHONES,
        help="of AMI: the mix of the headsets (default), or a single distant microphone",
    )
    parser.add_argument(
        "--key",
        type=Path,
        default=CorpusCopy.key,
        help="the folder with CALLHOME's sre2000-key or SRE's speaker_list (default: %(default)s)",
    )
    parser.add_argument(
        "--download",
        action="store_true",
        help="first fetch what is missing: an open corpus into SOURCE, or a key into KEY",
    )
    parser.add_argument("--url", default=MIRROR, help="an OpenSLR mirror (default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    copy = CorpusCopy(
        args.corpus, args.roots, args.key, args.parts.replace(",", " ").split(), args.mic
    )
    if args.download:
        download(copy, args.url)
    for name, data in prepare(copy).items():
        save(args.dest / name, data)
        print(f"{args.dest / name}: {describe(data)}")
