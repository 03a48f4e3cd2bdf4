import skroar

project = "skroar"
author = "the skroar developers"
copyright = author
release = skroar.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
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
html_theme_options = {"page_width": "1100px", "description": "Which animal made the call?"}
