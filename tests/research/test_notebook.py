import nbformat
import pytest
from support import ROOT


@pytest.mark.slow
def test_the_notebook_runs_and_its_model_learns(tmp_path, monkeypatch):
    notebook = nbformat.read(ROOT / "docs/the-paper.ipynb", nbformat.NO_CONVERT)
    nbformat.validate(notebook)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    papers, changed = names["rows"]
    assert papers.bleu > 90 and changed.bleu < papers.bleu - 10 and changed.p < 0.01
