import sys
from pathlib import Path

from pygments.lexers.special import TextLexer

import skroar

sys.path.insert(0, str(Path(__file__).parent))  # for example_arguments

project = "skroar"
author = "the skroar developers"
copyright = author
release = skroar.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.intersphinx",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build"]
default_role = "literal"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {
    "exclude-members": ",".join(
        f"set_{method}_request" for method in ("fit", "partial_fit", "score", "split", "predict")
    ),
}
numpydoc_show_class_members = False
html_theme_options = {
    "page_width": "1140px",
    "body_max_width": "none",
    "code_font_size": "0.77em",  # a line of 100 characters fits
    "description": "Which animal made the call?",
}

# Offline, a short list stands in for scikit-learn's inventory. It must not outlast its build.
intersphinx_mapping = {"sklearn": ("https://scikit-learn.org/stable/", (None, "sklearn.inv"))}
intersphinx_cache_limit = 0
intersphinx_timeout = 5

sphinx_gallery_conf = {
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$",
    "ignore_pattern": r"(_study|dask_search)\.py$",  # the gallery's header lists these
    "reset_argv": "example_arguments.arguments",
    "notebook_extensions": set(),  # the examples read the command line
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
}


def setup(app):
    app.add_lexer("console", TextLexer)  # the usual one greys out commands that have no prompt
