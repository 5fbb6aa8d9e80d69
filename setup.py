"""The distribution is cb-eend (``eend`` on PyPI is unrelated); the import is ``eend``."""

import shutil
import sys
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent))  # these two need nothing installed
from eend import __version__
from eend.bundled.recipe import LEFT_OUT, copy_manual


class BuildWithRecipes(build_py):
    """Put the recipes and the manual into the package, where ``eend init`` finds them."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        recipes = Path(self.build_lib, "eend", "bundled", "recipes")
        shutil.rmtree(recipes, ignore_errors=True)
        for folder in ("egs", "steps", "utils"):
            shutil.copytree(folder, recipes / folder, ignore=LEFT_OUT)
        copy_manual(Path(), recipes)


setup(
    name="cb-eend",
    version=__version__,
    description="Speaker diarization by end-to-end neural networks: SA-, TB- and CB-EEND",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=["eend", "eend.*"]),
    package_data={
        "eend": [
            "py.typed",
            "bundled/*.safetensors",
            "bundled/*.md",
            "plots/*.html",
            "plots/*.css",
            "plots/*.js",
        ]
    },
    install_requires=[
        "torch>=2.11,<3",
        "numpy>=1.26,<3",
        "scipy>=1.11,<2",
        "kaldiio>=2.18,<3",
        "h5py>=3.10,<4",
        "soundfile>=0.13,<1",
        "soxr>=0.5,<2",
        "av>=14,<20",
        "charset-normalizer>=3.3,<4",
        "threadpoolctl>=3.2,<4",
        "tqdm>=4.66,<5",
        "PyYAML>=6,<7",
        "safetensors>=0.4.3,<1",
        "matplotlib>=3.8,<4",
        "tensorboard>=2.16,<3",
    ],
    cmdclass={"build_py": BuildWithRecipes},
    entry_points={"console_scripts": ["eend = eend.cli:run_and_exit"]},
)
