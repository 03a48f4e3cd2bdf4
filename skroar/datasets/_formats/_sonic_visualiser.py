"""Sonic Visualiser's layers of boxes or regions."""

from pathlib import Path
from xml.etree import ElementTree

from .._rows import Row
from .._values import trim
from ._grid import Grid, Line, Options, read_rows


def read_sonic_visualiser(path: Path, options: Options) -> list[Row]:
    """Read a layer, whose times count samples at the rate that its model states."""
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip(b" \t\r\n"))
    except ElementTree.ParseError as error:
        raise ValueError(f"the file is damaged, or is not a layer in XML ({error})") from None
    models = {model.get("dataset"): model for model in root.iter("model")}
    layers = [layer for layer in root.iter("dataset") if layer.get("id") in models]
    if len(layers) != 1:
        raise ValueError(f"it holds {len(layers)} layers, and should hold one of boxes or regions")
    model, points = models[layers[0].get("id")], layers[0].findall("point")
    if any(point.get("duration") is None for point in points):
        raise ValueError("it marks only points, and a call needs a box or a region")
    boxes = model.get("subtype") == "box" and model.get("units", "") in ("Hz", "")
    try:
        rate = float(model.attrib["sampleRate"])
        lines = [_read_point(number, point, rate, boxes) for number, point in enumerate(points, 1)]
    except (KeyError, ValueError, ZeroDivisionError) as error:
        raise ValueError(f"a number in it is missing or damaged ({error})") from None
    header = ["start", "end", "label", *["box_low", "box_high"] * boxes]
    return read_rows(Grid(header, lines), path, options.for_fixed_headers())


def _read_point(number: int, point: ElementTree.Element, rate: float, is_box: bool) -> Line:
    first, length = float(point.attrib["frame"]), float(point.attrib["duration"])
    cells = [str(first / rate), str((first + length) / rate), trim(point.get("label", ""))]
    if is_box:  # value is its lower edge, and extent its height
        low = float(point.attrib["value"])
        cells += [str(low), str(low + abs(float(point.attrib["extent"])))]
    return number, cells
