"""A plan into archives of features and labels. Every round decodes its sources afresh."""

from pathlib import Path

from eend.allocator import reuse_freed_memory
from eend.config import FeatureConfig
from eend.features.extraction import extract
from eend.formats.plan import PLAN, read_plan
from eend.outputs.kinds import FEATURES
from eend.outputs.owner import claim

from ..worker import arguments, serve


def main(source, dest):
    reuse_freed_memory()  # as eend make-feats does
    audio_s = sum(mixture.duration_s for mixture in read_plan(Path(source, PLAN)))

    def work(step=1):
        with claim(Path(dest), FEATURES) as folder:
            extract(Path(source), folder, slice(0, None, step), FeatureConfig(), compress=False)
        return audio_s

    serve(work, lambda: work(step=10))


main(**arguments())
