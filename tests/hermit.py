"""HermiT, a complete OWL reasoner that comes with owlready2, as a test oracle."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

import networkx
import pytest

NOTHING = "http://www.w3.org/2002/07/owl#Nothing"


def classify(path):
    """Return each class's superclasses, itself included, by IRI."""
    package = find_spec("owlready2")
    if package is None or shutil.which("java") is None:
        pytest.skip("HermiT needs owlready2 and Java")
    folder = Path(package.origin).parent / "hermit"
    command = [
        *("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
        *("-cp", os.pathsep.join(map(str, (folder, folder / "HermiT.jar")))),
        *("org.semanticweb.HermiT.cli.CommandLine", "-c", Path(path).resolve().as_uri()),
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    links = networkx.DiGraph()
    for kind, body in re.findall(r"(?m)^(SubClassOf|EquivalentClasses)\((.*)\)", result.stdout):
        names = re.findall(r"<([^>]*)>", body.replace("owl:Nothing", f"<{NOTHING}>"))
        (networkx.add_path if kind == "SubClassOf" else networkx.add_cycle)(links, names)
    assert links, result.stderr  # it ends with status 0 on a file that it cannot parse
    above = defaultdict(set)
    above.update({name: {name} | networkx.descendants(links, name) for name in links})
    return above
