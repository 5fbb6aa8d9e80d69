"""A large feature directory that takes no disk: a small one's archives under many ids."""

import shutil
from itertools import cycle, islice

from eend.features.directory import TABLES, open_feature_dir
from eend.formats.tables import read_table, write_table


def count_hours(feats):
    num_frames = sum(map(int, read_table(feats / "utt2num_frames").values()))
    return num_frames * open_feature_dir(feats).config.clock.frame_s / 3600


def relist(feats, dest, count):
    for name in TABLES:
        rows = islice(cycle(read_table(feats / name).items()), count)
        write_table(dest / name, {f"{key}-{n}": value for n, (key, value) in enumerate(rows)})
    shutil.copy(feats / "features.json", dest)
    return dest
