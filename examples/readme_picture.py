"""Draw the README's picture: the demo's table of instruments, trained with default settings.

python examples/readme_picture.py [-o docs/images/disk.png]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from importlib import resources
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("-o", "--output", type=Path, default="disk.png")
arguments = parser.parse_args()

example = resources.files("hexlearn_ontologies") / "example"
with tempfile.TemporaryDirectory() as folder:
    for words in (
        ["build-hex", example / "instruments.obo"],
        ["train", "--data", example / "train.csv"],
        ["report", "--top", "0", "--figures", "."],
    ):
        subprocess.run(
            [sys.executable, "-m", "hexlearn_cli", *map(str, words)], cwd=folder, check=True
        )
    shutil.copy(Path(folder, "disk.png"), arguments.output)
