"""`report.html`: one file, with its pictures inside it."""

from typing import Any

from jinja2 import Environment, PackageLoader

SCORE_CURVES = ('AP50', 'AP', 'mask AP', 'rotated AP50', 'rotated AP')


def report_page(title: str, training: dict[str, Any], scorecard: dict[str, Any] | None) -> bytes:
    """`training` has a run's `history` and `samples`; `scorecard` is from `make_scorecard`."""
    from mmorbit.evaluation.report import charts  # matplotlib is slow to import

    templates = Environment(loader=PackageLoader(__name__, '.'), autoescape=True)
    history = training.get('history', [])
    page = templates.get_template('page.html').render(
        title=title,
        card=scorecard,
        samples=training.get('samples', []),
        loss_chart=charts.curves(history, ('training loss', 'validation loss'), 'loss'),
        ap_chart=charts.curves(history, SCORE_CURVES, 'validation score, %'),
        precision_chart=charts.precision_recall(scorecard['curves']) if scorecard else None,
    )
    return page.encode(errors='backslashreplace')
