"""Draw a picture once, and keep it as PNG and PDF for a paper and as SVG for the page."""

import re
import warnings
from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from emtscope.report.fonts import font_family
from emtscope.report.parts import Picture
from emtscope.report.style import MOST_NAMED_POINTS, SETTINGS, point_names

DPI = 300
_ROW_GAP = 0.75
_PAGE_DPI = 200
_PIXELS_PER_INCH = 105
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def save_picture(picture: Picture, folder: Path) -> str:
    """Write the PNG and the PDF, and give the SVG element."""
    # Text stays text on the page. The salt keeps the names of shapes apart between figures, and the same in each run.
    settings = SETTINGS | {"svg.fonttype": "none", "svg.hashsalt": picture.name, "font.family": font_family()}
    with mpl.rc_context(settings), warnings.catch_warnings():
        # A script that the font lacks is drawn as boxes in the files; the page still spells it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = _drawn(picture)
        box = figure.get_tightbbox().padded(0.08)
        _fix_labels(figure)
        figure.savefig(folder / f"{picture.name}.png", dpi=DPI, bbox_inches=box, pil_kwargs={"compress_level": 2})
        figure.savefig(folder / f"{picture.name}.pdf", dpi=DPI, bbox_inches=box, metadata={"CreationDate": None})
        return _as_svg(figure, box, picture.caption)


def _drawn(picture: Picture) -> Figure:
    rows, (width, height) = picture.rows, picture.panel_size
    columns, gap = -(-len(picture.panels) // rows), 0.3 if picture.share_y else 0.8
    figure = Figure(figsize=(columns * (width + gap) - gap, rows * (height + _ROW_GAP) - _ROW_GAP), dpi=DPI)
    spacing = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": gap / width, "hspace": _ROW_GAP / height}
    grid = figure.add_gridspec(rows, columns, **spacing)
    for place, draw in enumerate(picture.panels):
        ax = figure.add_subplot(grid[place])
        draw(ax)
        if picture.share_y and place % columns:
            ax.set(yticklabels=[], ylabel="")
    return figure


def _fix_labels(figure: Figure) -> None:
    """Keep titles and labels where they are. Each format would otherwise measure every tick again for them."""
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            place = axis.label.get_transform().transform(axis.label.get_position())
            axis.set_label_coords(*ax.transAxes.inverted().transform(place))
        ax.set_title(ax.get_title("right"), loc="right", y=ax.title.get_position()[1])


def _as_svg(figure: Figure, box: Bbox, caption: str) -> str:
    """Give each named point a title, which browsers show on hover. Matplotlib can only mark a point by a link."""
    names = list[str]()
    for shapes in (shapes for ax in figure.axes for shapes in ax.collections):
        if _size(shapes) > MOST_NAMED_POINTS:
            shapes.set_rasterized(True)
        elif own := point_names.get(shapes):
            shapes.set_urls([str(number) for number in range(len(names), len(names) + len(own))])
            shapes.set_rasterized(False)
            names += own
    drawn = StringIO()
    figure.savefig(drawn, format="svg", dpi=_PAGE_DPI, bbox_inches=box)
    root = ElementTree.fromstring(_NOT_XML.sub(" ", drawn.getvalue()))
    for element in list(root.iter()):
        # HTML knows SVG's elements and attributes without their namespaces.
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        element[:] = [child for child in element if not child.tag.endswith(("}metadata", "}style"))]
        element.text, element.tail = element.text if element.tag in ("text", "tspan") else None, None
        if element.tag == "g":
            element.attrib.pop("id", None)
        elif element.tag == "a":
            ElementTree.SubElement(element, "title").text = _NOT_XML.sub(" ", names[int(element.attrib["href"])])
            element.tag, element.attrib = "g", {"class": "named"}
    size = {"viewBox": root.attrib["viewBox"], "width": str(round(box.width * _PIXELS_PER_INCH))}
    root.attrib = size | {"role": "img", "aria-label": _NOT_XML.sub(" ", caption)}
    return ElementTree.tostring(root, encoding="unicode")


def _size(shapes: Collection) -> int:
    cells = shapes.get_array()
    return max(len(shapes.get_offsets()), len(shapes.get_paths()) if cells is None else cells.size)  # type: ignore[arg-type]
