"""The report of a run. It names no subject, so it can be sent to a colleague."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.reporting import explanations, figures, training_figures, wording
from graphbench_mgnn.reporting.bibliography import reference_sections
from graphbench_mgnn.reporting.cohort_table import cohort_sections
from graphbench_mgnn.reporting.conclusion import conclusion
from graphbench_mgnn.reporting.further_checks import check_sections
from graphbench_mgnn.reporting.leaderboards import board
from graphbench_mgnn.reporting.manuscript import Manuscript
from graphbench_mgnn.reporting.page import Picture, Section, render
from graphbench_mgnn.results.explanation import Explanation, best_explained, explain, rankings_of
from graphbench_mgnn.results.folder import slug
from graphbench_mgnn.results.privacy import shareable
from graphbench_mgnn.results.result import RunResult
from graphbench_mgnn.results.standings import Standings

MOST_SITES_DRAWN = 70


def write_report(result: RunResult, folder: Path) -> Path:
    standings = Standings(shareable(result.record))
    has_connections = result.samples.class_means is not None and best_explained(result)
    top = explain(result) if has_connections else None
    manuscript = Manuscript(standings, result.positive, top)
    sections = [
        *([] if top is None else _connections(result, top)),
        _prediction(result, standings),
        *cohort_sections(standings.record["data"]),
        *check_sections(result),
        Section("Methods paragraph", manuscript.paragraphs()),
        *reference_sections(manuscript.bibliography, folder),
        Section("Each method, with its tuning"),
        *_overview(result, standings),
        *(
            _method(result, name)
            for name in standings.ranked(standings.objective)
            if name != result.task.reference
        ),
    ]
    lead = [wording.opening(standings.record["data"]), *conclusion(standings)]
    page = render(wording.title(result.record), lead, sections, folder / "figures")
    write_atomically(folder / "report.html", page)
    return folder / "report.html"


def _brain(result: RunResult, top: Explanation) -> Picture:
    draw = partial(explanations.plot_top_connections.chart, result, top)
    name = f"{slug(top.method)}-connections.svg"
    return Picture(name, explanations.heading(top), draw, partial(draw, stacked=True))


def _connections(result: RunResult, top: Explanation) -> Iterator[Section]:
    yield Section(
        f"The connections behind {top.method}", top.cautions, pictures=[_brain(result, top)]
    )
    yield Section("", table=explanations.edge_table(top), small_print=[explanations.legend(top)])
    if top.networks is not None:
        plots = {"networks": explanations.plot_networks, "chord": explanations.plot_network_chords}
        pictures = [
            Picture(
                f"{slug(top.method)}-{kind}.svg",
                f"{top.method}: all connections, by network or lobe",
                partial(plot.chart, result, top),
            )
            for kind, plot in plots.items()
        ]
        yield Section("", pictures=pictures)


def _intervals(result: RunResult, metric: str) -> Picture:
    draw = partial(figures.plot_intervals.chart, result, metric)
    return Picture(f"intervals-{metric}.svg", "Scores with intervals", draw)


def _prediction(result: RunResult, standings: Standings) -> Section:
    pictures = []
    if standings.ranked(standings.objective, references=False):
        name = "roc" if result.classes else "predictions"
        draw = partial(figures.plot_leading_methods.chart, result)
        pictures = [
            Picture(f"{name}.svg", "The leading methods' test predictions", draw),
            _intervals(result, standings.objective),
        ]
    return Section(
        "How well it predicts",
        [wording.protocol_sentence(result.record)],
        board.table(standings, "\n"),
        [*board.unscored(standings), board.legend(standings)],
        pictures,
        pictures_first=True,
    )


def _overview(result: RunResult, standings: Standings) -> Iterator[Section]:
    if standings.ranked(standings.objective):
        others = [result.task.decisive[0], result.task.within_site]
        pictures = [
            _intervals(result, metric)
            for metric in others
            if metric != standings.objective and standings.ranked(metric)
        ]
        draw = partial(figures.plot_score_against_time.chart, result)
        pictures.append(Picture("time.svg", "Score against time", draw))
        yield Section("Other scores, and time", pictures=pictures, level=3, folded=True)


def _method(result: RunResult, name: str) -> Section:
    first = result.by_method[name][0]
    on_connectomes = result.samples.class_means is not None
    has_scales = on_connectomes and training_figures.has_scales(result, name)
    several_sites = 1 < len(result.samples.site_names) <= MOST_SITES_DRAWN
    plots: dict[str, tuple[Callable[[RunResult, str], Any], object]] = {
        "confusion": (figures.plot_confusion.chart, result.classes),
        "roc": (figures.plot_roc.chart, result.classes),
        "predictions": (figures.plot_predictions.chart, not result.classes),
        "sites": (figures.plot_sites.chart, several_sites),
        "tuning": (training_figures.plot_tuning.chart, len(first.trials) > 1),
        "training": (training_figures.plot_training.chart, first.curve),
        "validation": (training_figures.plot_validation.chart, first.validation_curve),
        "scales": (training_figures.plot_scales.chart, has_scales),
        "resolutions": (explanations.plot_resolutions, has_scales),
    }
    pictures = [
        Picture(f"{slug(name)}-{kind}.svg", f"{name}: {kind}", partial(plot, result, name))
        for kind, (plot, applies) in plots.items()
        if applies
    ]
    if not (on_connectomes and rankings_of(result, name)) or name == best_explained(result):
        return Section(name, pictures=pictures, level=3, folded=True)
    top = explain(result, name)
    table, pictures = explanations.edge_table(top), [_brain(result, top), *pictures]
    return Section(name, top.cautions, table, pictures=pictures, level=3, folded=True)
