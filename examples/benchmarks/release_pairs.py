"""The pairs of releases that the curation benchmarks share, and a model of each earlier one."""

from hexlearn import build_hex
from hexlearn.model.storage import load_model, save_model
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit

PAIRS = {
    "pato-2014": ("releases/pato-2014", "ontologies/pato-simple"),
    "so-2012": ("ontologies/so-2012", "ontologies/so-2024"),
    "eco-2018": ("releases/eco-2018", "releases/eco-2024"),
    "envo-2015": ("releases/envo-2015", "releases/envo-2019"),
    "cl-2012": ("releases/cl-2012", "releases/cl-2019"),
    "to-2016": ("releases/to-2016", "releases/to-2020"),
    "fypo-2013": ("releases/fypo-2013", "releases/fypo-2016"),
    "uberon-2010": ("releases/uberon-2010", "releases/uberon-2021"),
    "hp-2019": ("releases/hp-2019", "releases/hp-2025"),
    "mondo-2021": ("releases/mondo-2021", "releases/mondo-2026"),
    "go-2013": ("go/go-2013", "go/go-2019"),
    "go-2019": ("go/go-2019", "releases/go-2024"),
}


def read(data, name):
    """Read a release as ``hexlearn backtest`` does."""
    return build_hex(data / f"{name}.obo.gz", relations="is_a", exclusions="declared")


def later_release(data, pair):
    return read(data, PAIRS[pair][1])


def earlier_model(data, pair, results):
    """Return the model of the earlier release, trained once and kept among the results."""
    folder = results / "models" / pair
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        save_model(fit(Dataset(read(data, PAIRS[pair][0])), {}), folder)
    return load_model(folder)
