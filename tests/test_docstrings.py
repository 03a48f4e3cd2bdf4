"""Every name on the API page is documented as scikit-learn's are."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

DOCS = Path(__file__).parent.parent / "docs"
# Containers, errors and plain constructions, which follow no publication.
NOTHING_TO_CITE = {
    *("AudioError", "Clip", "ModelFileError"),
    *("CallSpectrogram", "FeatureMapDisplay", "SummaryFeatures"),
}


def public_names():
    page = (DOCS / "api.md").read_text("utf-8")
    for module, block in re.findall(r"automodule:: (\S+)(.*?)```", page, re.DOTALL):
        members = re.search(r":members: (.*)", block)[1].split(", ")
        for name in members + re.findall(r"autoclass:: (\w+)", block):
            yield pytest.param(getattr(importlib.import_module(module), name), module, id=name)


PUBLIC = list(public_names())


@pytest.mark.parametrize("thing, module", PUBLIC)
def test_every_parameter_is_documented(thing, module):
    doc = NumpyDocString(inspect.getdoc(thing))
    entries = doc["Parameters"] + doc["Other Parameters"]
    documented = {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)
    taken = set() if is_error else set(inspect.signature(thing).parameters)
    assert documented <= taken
    if not entries:  # a result, which users read and never make
        documented = {name.strip() for entry in doc["Attributes"] for name in entry.name.split(",")}
    assert {name for name in taken if not name.startswith("_")} <= documented


@pytest.mark.parametrize("thing, module", [p for p in PUBLIC if inspect.isclass(p.values[0])])
def test_a_class_leads_to_its_guide_its_kin_and_its_sources(thing, module):
    text = inspect.cleandoc(thing.__doc__)
    doc = NumpyDocString(text)
    pages = re.findall(r"Read more in :doc:`/([\w-]+)`", text)
    assert pages and all((DOCS / f"{page}.md").exists() for page in pages)
    assert doc["References"] or thing.__name__ in NOTHING_TO_CITE
    kin = [name for names, _ in doc["See Also"] for name, _ in names]
    assert kin and all(pkgutil.resolve_name(n if "." in n else f"{module}.{n}") for n in kin)
