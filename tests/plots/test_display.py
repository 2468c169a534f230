"""Pictures in a real Jupyter kernel."""

import base64
import io
import re

import nbformat
from nbclient import NotebookClient
from PIL import Image

STILLS = [
    "plots.curves([model, model])",
    "plots.word_map(model, top=10)",
    "plots.next_word_bars(model, 'life in new')",
    "sweep.plot()",
    "plots.neighbours_animation(model, 'day', 2)[0]",
]
ANIMATIONS = ["plots.word_map_animation(model, top=10)", "plots.neighbours_animation(model, 'day')"]


def opened(encoded):
    return Image.open(io.BytesIO(base64.b64decode(encoded)))


def test_each_picture_shows_once_with_and_without_the_magic(tiny_file, here):
    start = f"""
import sys, nnlm
from nnlm import plots
from nnlm.experiments import run_sweep
model = nnlm.train({str(tiny_file)!r}, seed=1, snapshots=True)
sweep = run_sweep({str(tiny_file)!r}, {{"numhid1": [2, 3]}}, folder=None, jobs=1)
"""
    magic = "assert 'matplotlib.pyplot' not in sys.modules\n%matplotlib inline"
    sources = [start, *STILLS, *ANIMATIONS, magic, *STILLS, *ANIMATIONS]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    NotebookClient(notebook, timeout=120).execute()
    for cell in notebook.cells:
        if cell.source in STILLS:
            [output] = cell.outputs
            assert opened(output.data["image/png"]).format == "PNG"
        elif cell.source in ANIMATIONS:
            [output] = cell.outputs
            [gif] = re.findall(r'<img .*"data:image/gif;base64,(.*?)"', output.data["text/html"])
            assert opened(gif).n_frames > 2
