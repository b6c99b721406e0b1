import pytest
from PIL import Image

from costscout.bundles.pictures import WHOLE_PAGE, flattened, open_page


@pytest.mark.parametrize(
    ("mode", "colour", "grey"),
    [("I;16", 0x8000, 128), ("I;16B", 0x8080, 128), ("RGBA", (0, 0, 0, 0), 255), ("LA", (0, 127), 128), ("1", 0, 0)],
)
def test_a_picture_looks_as_it_would_on_white_paper(tmp_path, mode, colour, grey):
    Image.new(mode, (40, 30), colour).save(file := tmp_path / "scan.tif")
    with Image.open(file) as image:
        assert flattened(image).convert("L").getpixel((5, 5)) == grey
    with open_page(file, 1) as canvas:
        assert canvas.draw(WHOLE_PAGE, 1).getpixel((5, 5)) == (grey,) * 3
