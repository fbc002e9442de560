"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from oldmaid_sim.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, capsys):
    """A `text` block straight after an example is that example's output."""
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    blocks = re.findall(r"```(python|sh)\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL)
    for language, code, output in blocks:
        if language == "python":
            exec(code, namespace)
        for line in re.findall(r"^oldmaid-sim (.*)", code, re.MULTILINE):
            assert main(shlex.split(line, comments=True)) == 0, line
        printed = capsys.readouterr().out
        assert not output or printed.split() == output.split(), printed
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
