"""Evaluate on synthetic roars, then go from synthetic nights to who called when."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._shared import check_output

_FOLDS, _MARKED_NIGHTS = 4, 6


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--report", type=Path, metavar="HTML", help="default: in a temporary folder")
    kinds.add_argument(
        "--practice", type=Path, metavar="FOLDER", help="only write the nights, to practise on"
    )


def run(args: Namespace) -> None:
    """Run the demonstration, or write its recordings."""
    if args.practice:
        _write_practice(args.practice)
    else:
        _demonstrate(args)


def _write_practice(folder: Path) -> None:
    """Write the synthetic nights: the first half with Audacity labels, and the rest with none."""
    from ..._files import write_text
    from ...datasets import make_nights

    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Name a new folder.")
    marked, season = folder / "marked", folder / "season"
    roars = make_nights(season)
    (season / "calls.csv").unlink()
    marked.mkdir()
    nights = list(roars.groupby("path"))
    for path, marks in nights[: len(nights) // 2]:
        moved = Path(path).rename(marked / Path(path).name)
        lines = (f"{mark.start}\t{mark.end}\t{mark.label}\n" for mark in marks.itertuples())
        write_text(moved.with_suffix(".txt"), "".join(lines))
    print(f"Synthetic nights: {marked} with marks, and {season} with none")


def _demonstrate(args: Namespace) -> None:
    """Evaluate the default identifier on the synthetic roars, and survey the synthetic nights."""
    from ...datasets import make_roars
    from ...evaluation import evaluate
    from ...presets import make_identifier

    check_output(args.report, args)
    calls = make_roars()
    result = evaluate(make_identifier(), calls, calls.label, cv=_FOLDS)
    report = args.report or Path(tempfile.mkdtemp(prefix="skroar-"), "report.html")
    result.to_html(report, title="skroar on synthetic roars")
    print(f"Synthetic roars: {result}")
    _survey_nights()
    print(f"\nReport: {report}")


def _survey_nights() -> None:
    """Learn from the first nights' marks, and find and name the roars of the others."""
    from ...classifiers import OpenSetClassifier
    from ...datasets import make_nights
    from ...detection import CallDetector
    from ...evaluation import identify
    from ...presets import make_identifier
    from ...survey import capture_strings, detection_history

    roars = make_nights()
    nights = roars.path.unique().tolist()
    marks, season = roars[roars.path.isin(nights[:_MARKED_NIGHTS])], nights[_MARKED_NIGHTS:]
    found = CallDetector().fit(marks).predict(season)
    model = OpenSetClassifier(make_identifier()).fit(marks, marks.label)
    history = detection_history(identify(model, found), season)
    truth = roars.drop(marks.index).rename(columns={"label": "prediction"})
    print(
        f"\nSynthetic nights: after {_MARKED_NIGHTS} marked ones, {len(found)} calls were found in "
        f"{len(season)} others, which hold {len(truth)} roars.\nWho was heard on each night from "
        f"{history.columns[0]} (a dot is a night with no recording):"
    )
    heard, true = capture_strings(history), capture_strings(detection_history(truth, season))
    table = true.to_frame("in truth").join(heard.rename("heard"), how="outer").fillna("never")
    print(table[["heard", "in truth"]].rename_axis(None).to_string())
