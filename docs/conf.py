"""Sphinx's settings for `make docs`, which builds the manual from the repository's root.

The README is the front page, and its table of pages is also the site's table of contents. The
pages therefore need no Sphinx markup, and their links work on a code host too.
"""

import inspect
import re
import shutil

from sphinx.util import logging

import oldmaid_sim

project = html_title = "oldmaid_sim"
release = oldmaid_sim.__version__
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "notebooks/*.ipynb"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]

myst_heading_anchors = 4
nb_execution_mode = "off"

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autosummary_generate = False
napoleon_use_ivar = True
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
smartquotes_action = "D"  # Dashes only, so that quoted values can be copied into code.
html_show_copyright = False
html_copy_source = False

logger = logging.getLogger(__name__)


def contents(readme):
    """The sidebar: the pages in the README's table, and then the notebooks."""
    pages = re.findall(r"^\| \[(.+?)\]\((.+?)\.md\)", readme, re.MULTILINE)
    entries = "\n".join(f"{title} <{page}>" for title, page in pages)
    return (
        f"\n```{{toctree}}\n:hidden:\n:caption: Manual\n{entries}\n```\n"
        "\n```{toctree}\n:hidden:\n:caption: Notebooks\n:glob:\nnotebooks/*\n```\n"
    )


def reference_section(title, module, kind):
    """A summary table, and then a full entry, for each public function or class of a module."""
    names = [name for name in module.__all__ if kind(getattr(module, name))]
    lines = [f".. currentmodule:: {module.__name__}", "", ".. autosummary::", "   :nosignatures:"]
    lines += ["", *(f"   {name}" for name in names), ""]
    for name in names:
        if kind is inspect.isclass:
            lines += [f".. autoclass:: {name}", "   :members:", "   :show-inheritance:", ""]
        else:
            lines += [f".. autofunction:: {name}", ""]
    return "\n".join([f"\n## {title}\n", "```{eval-rst}", *lines, "```\n"])


def add_generated_text(app, page, source):
    if page == root_doc:
        source[0] += contents(source[0])
    elif page == "docs/reference":
        source[0] += reference_section("Functions", oldmaid_sim, inspect.isfunction)
        source[0] += reference_section("Classes", oldmaid_sim, inspect.isclass)
        source[0] += reference_section("Charts", oldmaid_sim.plot, inspect.isfunction)


def hide_internal_signature(app, kind, name, value, options, signature, returns):
    """Users never construct a class that takes private arguments, such as `Result`."""
    if kind == "class" and re.search(r"[( ]_\w", signature or ""):
        return "", None
    return None


def hide_internal_bases(app, name, value, options, bases):
    public = [base for base in value.__mro__[1:] if base.__name__ in oldmaid_sim.__all__]
    bases[:] = public[:1] or [object]


def check_reference(app, env):
    """Warn of a public name, method or property that lacks a docstring or an entry."""
    for module in (oldmaid_sim, oldmaid_sim, oldmaid_sim.plot):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.ismodule(value):
                continue
            # A dataclass without a docstring is given its own signature as one.
            if not value.__doc__ or value.__doc__.startswith(f"{name}("):
                logger.warning("%s has no docstring", path)
            if path not in env.domains["py"].objects:
                logger.warning("%s is missing from the reference", path)
            for member, code in inspect.getmembers(value):
                callable_or_property = inspect.isroutine(code) or isinstance(code, property)
                if member.startswith("_") or not callable_or_property:
                    continue
                # A property may be described under Attributes in its class's docstring instead.
                listed = re.search(rf"^\s*{member} : ", value.__doc__ or "", re.MULTILINE)
                if not (inspect.getdoc(code) or listed):
                    logger.warning("%s.%s has no docstring", path, member)


def write_index(app, error):
    if error is None:
        shutil.copyfile(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_generated_text)
    app.connect("autodoc-process-signature", hide_internal_signature)
    app.connect("autodoc-process-bases", hide_internal_bases)
    app.connect("env-check-consistency", check_reference)
    app.connect("build-finished", write_index)
