"""Lay a report out as one HTML file that needs nothing else.

Names come from other people's files. The template escapes them, the script sets them as text, and
the page's content security policy lets no other script run and nothing be fetched.
"""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import partial
from importlib import metadata, resources
from pathlib import Path
from xml.etree import ElementTree

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from hexlearn import shell
from hexlearn.curation import summary
from hexlearn.curation.neighbours import file_stem, link_of
from hexlearn.errors import plural
from hexlearn.evaluation.sheets import names_of
from hexlearn.evaluation.wording import BASELINE
from hexlearn.graph.lookup import display_name
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_file, atomic_text
from hexlearn.model.classifier import Classifier
from hexlearn.report import figures
from hexlearn.report.contents import ReportContents
from hexlearn.report.metrics import label_scores, metric_groups
from hexlearn.report.picture import DiskBalls
from hexlearn.report.review import review_data

FIGURES = ("disk", "curves", "calibration")

_THEME = {
    figures.INK: "var(--ink)",
    figures.MUTED: "var(--muted)",
    figures.GRID: "var(--line)",
    figures.PAPER: "none",
}
_XLINK = "{http://www.w3.org/1999/xlink}href"


def write_page(contents: ReportContents, name: str, path: StrPath) -> None:
    """Write the page. ``name`` is the model's folder, as the page's commands should spell it."""
    page = _render(contents, name)
    with atomic_text(path) as stream:
        stream.write(page)


def figure_paths(folder: StrPath, names: Iterable[str] = FIGURES) -> list[Path]:
    """Return the files for some figures, each as PNG and as SVG."""
    return [Path(folder, f"{name}.{ending}") for name in names for ending in ("png", "svg")]


def write_figure(contents: ReportContents, path: Path) -> None:
    """Write one of :func:`figure_paths`."""
    with atomic_file(path) as draft:
        draft.write_bytes(getattr(contents.figures[path.stem], path.suffix[1:]))


def _render(contents: ReportContents, name: str) -> str:
    assets = resources.files("hexlearn.report") / "assets"

    def read(file: str) -> str:
        return (assets / file).read_text(encoding="utf-8")

    script = "\n".join(
        map(read, ("neighbourhood.js", "label-table.js", "decisions.js", "review.js"))
    )
    environment = Environment(
        loader=FunctionLoader(read),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "percent": lambda share: f"{100 * share:.1f}",
        "plural": plural,
        "names": lambda labels: "; ".join(_first(names_of(contents.model.graph, labels))),
        "base64": _base64,
        "inline": _inline,
        "name": display_name,
        "quoted": shell.quote,
        "file": lambda path: Path(path).name,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    settings = contents.model.used_settings
    picture, found, facts = contents.picture, contents.suggestions, contents.facts
    return environment.get_template("page.html").render(
        **vars(contents),
        name=name,
        title=_title(contents, name),
        stem=file_stem(facts),
        link=partial(link_of, facts),
        version=metadata.version("hexlearn"),
        style=Markup(read("page.css")),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        metric_groups=metric_groups(contents.parts),
        label_scores=label_scores(contents.parts, contents.model.graph),
        baseline=BASELINE,
        balls=picture.shapes if isinstance(picture.shapes, DiskBalls) else None,
        settings={name: value for name, value in settings.items() if value is not None},
        summary=summary,
        sheet=found and review_data(facts, found.rows, contents.decisions),
    )


def _title(contents: ReportContents, name: str) -> str:
    """Name the ontology and the training file, as far as they have names; or else the model."""
    about, model = contents.facts.metadata, contents.model
    data = model.data_name if isinstance(model, Classifier) else ""
    return ", ".join(filter(None, (about.title or about.name, data))) or name


def _first(names: list[str], most: int = 4) -> list[str]:
    return names if len(names) <= most else [*names[:most], f"and {len(names) - most:,} more"]


def _inline(svg: bytes, description: str) -> Markup:
    """Return a figure as part of the page, in its colours."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if _XLINK in element.attrib:
            element.set("href", element.attrib.pop(_XLINK))
        if look := element.get("style"):
            element.set("style", re.sub("#[0-9a-f]{6}", lambda m: _THEME.get(m[0], m[0]), look))
        # Groups are numbered anew in each figure, and a page may hold an id only once.
        if element.tag == "g":
            element.attrib.pop("id", "")
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
