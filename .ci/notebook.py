"""Run the example notebook, and check what its reader would see."""

import sys
from pathlib import Path

import nbformat
from nbclient import execute

notebook = execute(nbformat.read(Path("examples/churn.ipynb"), as_version=4), timeout=300)
if sys.argv[1:]:  # a file to keep it in, with its outputs
    nbformat.write(notebook, sys.argv[1])


def shown_by(call: str) -> str:
    (cell,) = (c for c in notebook.cells if c.cell_type == "code" and call in c.source)
    return "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)


assert "customer_id" in shown_by("tabduel.inspect(")
assert "100% · fits: 15 ok" in shown_by("tabduel.compare(")
assert "Choose" in shown_by("tabduel.compare(")
assert "How good is the model?" in shown_by("run.explain(")
assert "<svg" in shown_by("run.explain(")
