"""The progress bar in a real notebook kernel."""

import nbformat
import pytest
from nbclient import NotebookClient

# This stands in for the little of ipywidgets that tqdm uses, so that the tests don't need it.
WIDGETS = """
import sys
from unittest.mock import MagicMock

class HBox:
    layout = MagicMock()

    def __init__(self, children):
        self.children = children

    def _ipython_display_(self):
        display({"text/plain": "a widget"}, raw=True)

widgets = sys.modules["ipywidgets"] = MagicMock(__version__="8.1", HBox=HBox)
"""
NO_WIDGETS = "import sys; sys.modules['ipywidgets'] = None"
RUN = """
import oldmaid_sim as om
om.simulate(om.OldMaid(), 10)  # A short run shows no bar unless one is asked for.
om.simulate(om.OldMaid(), 500, progress=True);
"""


def outputs(*code):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in code])
    return [cell.outputs for cell in NotebookClient(notebook).execute().cells[1:]]


@pytest.mark.slow
def test_progress_is_a_widget_where_ipywidgets_is_installed():
    (shown,), (value,) = outputs(WIDGETS, RUN, "widgets.FloatProgress.call_args.kwargs['max']")
    assert shown.data == {"text/plain": "a widget"}
    assert value.data == {"text/plain": "500"}


@pytest.mark.slow
def test_progress_is_text_with_no_warning_where_it_is_not():
    (shown,) = outputs(NO_WIDGETS, RUN)
    text = "".join(each.text for each in shown)
    assert "500/500" in text
    assert "Warning" not in text
