"""Run the tutorials as notebooks, and renew their pictures."""

import base64
import io
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import jupytext
import nbclient
from PIL import Image

PICTURE = re.compile(r"\]\((images/.+?\.png)\)")


def pictures(page: Path, folder: Path | str) -> dict[Path, Image.Image]:
    """Run a page in `folder`. Its figures come under the names of the pictures that it shows."""
    notebook = nbclient.execute(jupytext.read(page), cwd=str(folder), timeout=300)
    outputs = [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", ())]
    figures = [base64.b64decode(each["image/png"]) for each in outputs if "image/png" in each]
    names = PICTURE.findall(page.read_text("utf-8"))
    return {
        page.parent / name: Image.open(io.BytesIO(figure))
        for name, figure in zip(names, figures, strict=True)
    }


if __name__ == "__main__":
    for page in sorted(Path(__file__).parent.glob("*.md")):
        with TemporaryDirectory() as folder:
            for path, picture in pictures(page, folder).items():
                picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path)
