"""The commands. Each imports its work when it runs, which keeps `--help` instant."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from metaeval.cli.flags import GroupedHelp, given, study_flags
from metaeval.cli.terminal import (
    progress_shown,
    show,
    show_notes,
    show_results,
    show_scores,
    use_utf8,
    verbose_flag,
)
from metaeval.study.usage import refuse_unused
from metaeval.version import __version__

# The exit statuses besides 0. A command returns its own.
OTHER_FAILURE, BAD_INPUT, CLEARLY_WORSE = 1, 2, 3

_Command = TypeVar("_Command", bound=Callable[..., Any])
_DEMO = Path(__file__).parents[1] / "demo" / "study.toml"
_inputs = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")


def _out(description: str, metavar: str) -> Callable[[_Command], _Command]:
    return click.option("--out", type=click.Path(path_type=Path), metavar=metavar, help=description)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="metaeval %(version)s")
def commands() -> None:
    """Which automatic metric matches human judgment, and where does it fail?

    Start with `metaeval demo`. An INPUT is a data file, several files to be joined, a study
    .toml, a name from `metaeval datasets`, or - for standard input. Several studies or names
    make a suite.
    """


commands.command_class = GroupedHelp


@commands.command()
@_out("Default: results/demo.", "DIR")
@verbose_flag
def demo(out: Path | None) -> None:
    """Run the bundled example, offline."""
    _run([str(_DEMO)], {"out": out}, "demo")
    show("\nFor a study on ratings by people, run: metaeval run flickr8k-expert")


@commands.command()
@_inputs
@study_flags("run")
@verbose_flag
def run(inputs: list[str], **flags: Any) -> int:
    """Correlate metrics with ratings, and write a report."""
    return _run(inputs, given(flags))


@commands.command()
@_inputs
@_out("Per-row scores; - for standard output. Default: results/<name>-scores.csv.", "CSV")
@click.option(
    "--system-scores",
    type=click.Path(path_type=Path),
    metavar="CSV",
    help="Also save each system's scores, with bootstrap intervals.",
)
@study_flags("score --system-scores")
def score(inputs: list[str], out: Path | None, system_scores: Path | None, **flags: Any) -> None:
    """Score each system and each row. No ratings are needed."""
    from metaeval.study.request import Request
    from metaeval.study.score_summary import score_request

    request = Request.of(
        inputs, given(flags), "score --system-scores" if system_scores else "score"
    )
    with progress_shown() as progress:
        summary, saved = score_request(request, out, system_scores, progress)
    show_scores(summary, saved)
    if system_scores:
        show(f"Scores per system: {system_scores}", err=saved is None)


@commands.command()
@_inputs
@_out("Default: results/<name>-estimate.", "DIR")
@study_flags("estimate")
@verbose_flag
def estimate(inputs: list[str], out: Path | None, **flags: Any) -> None:
    """Estimate systems' human scores from a few ratings."""
    from metaeval.study.pipeline import estimate_request
    from metaeval.study.request import Request

    request = Request.of(inputs, given(flags), "estimate")
    with progress_shown() as progress:
        show_results(*estimate_request(request, out, progress))


@commands.command()
@_inputs
@_out("Default: results/<name>-compare.", "DIR")
@study_flags("compare")
@verbose_flag
def compare(inputs: list[str], out: Path | None, **flags: Any) -> int:
    """Test which system is better, and whether people would notice."""
    from metaeval.study.pipeline import compare_request
    from metaeval.study.request import Request

    request = Request.of(inputs, given(flags), "compare")
    with progress_shown() as progress:
        results, written = compare_request(request, out, progress)
        show_results(results, written)
    return CLEARLY_WORSE if results.differences["fails_gate"].any() else 0


@commands.command()
@_inputs
@_out("Default: results/<name>-fit.", "DIR")
@study_flags("fit")
@verbose_flag
def fit(inputs: list[str], out: Path | None, **flags: Any) -> None:
    """Fit a metric to the ratings, test it, and save it as metric.json."""
    from metaeval.metrics.fitted import FILE_NAME
    from metaeval.study.pipeline import fit_request
    from metaeval.study.request import Request

    with progress_shown() as progress:
        results, written = fit_request(Request.of(inputs, given(flags), "fit"), out, progress)
        show_results(results, written)
    show(f"Metric: {written.path / FILE_NAME}")


@commands.command()
@_inputs
@study_flags("check")
@verbose_flag
def check(inputs: list[str], **flags: Any) -> None:
    """Show how the input is read, and try the flags of `run` without scoring."""
    from metaeval.study.check import check_request
    from metaeval.study.request import Request

    options = given(flags)
    request = Request.of(inputs, options, "check")
    use_utf8()
    for part in check_request(request, set(options)):
        show(part.rstrip("\n") + "\n")


@commands.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@_out("Write a new results folder. Default: render in place.", "DIR")
@study_flags("report")
def report(folder: Path, out: Path | None, **flags: Any) -> None:
    """Render saved results again, without the input."""
    from metaeval.study.results.results import Results

    options = given(flags)
    refuse_unused(options, "report")
    saved = Results.open(folder).save(out or folder, **options)
    show(f"Report: {saved / 'report.html'}")


@commands.command()
@_inputs
@_out("Default: results/<name>-probe.", "DIR")
@study_flags("probe")
@verbose_flag
def probe(inputs: list[str], out: Path | None, **flags: Any) -> None:
    """Try metrics on synthetic changes of your references."""
    from metaeval.study.pipeline import probe_request
    from metaeval.study.request import Request

    with progress_shown() as progress:
        show_results(*probe_request(Request.of(inputs, given(flags), "probe"), out, progress))


@commands.command()
@_inputs
@_out("An .html page to rate in, or a .csv or .xlsx file. Default: <name>-sheet.csv.", "FILE")
@study_flags("sample")
def sample(inputs: list[str], out: Path | None, **flags: Any) -> None:
    """Draw outputs into a blind, shuffled rating sheet."""
    from metaeval.study.request import Request
    from metaeval.study.sampling import describe_sheet, sample_request

    show(describe_sheet(*sample_request(Request.of(inputs, given(flags), "sample"), out)))


@commands.command()
@_inputs
@_out("A .jsonl or .csv file. Default: <name>-rows.jsonl.", "FILE")
@study_flags("export")
def export(inputs: list[str], out: Path | None, **flags: Any) -> None:
    """Write each output with its texts and an id, to be scored elsewhere."""
    from metaeval.study.pipeline import export_request
    from metaeval.study.request import Request

    with progress_shown() as progress:
        rows, written = export_request(Request.of(inputs, given(flags), "export"), out, progress)
    show_notes(written.notes)
    show(f"{rows:,} outputs: {written.path}")
    show("Keep metaeval_id beside your scores, and run: metaeval run INPUT FILE --score COLUMN")


@commands.command()
@click.argument("spec", required=False)
def metrics(spec: str | None) -> None:
    """List the metrics, or describe one."""
    from metaeval.metrics.specs.describe import describe_metric, list_metrics

    show(describe_metric(spec) if spec else list_metrics())


@commands.command()
@click.argument("name", required=False)
def datasets(name: str | None) -> None:
    """List the catalogue of rated data sets, or describe one."""
    from metaeval.data.catalogue.registry import describe_catalogue, describe_entry

    show(describe_entry(name) if name else describe_catalogue())


def _run(inputs: list[str], options: dict[str, Any], name: str = "") -> int:
    from metaeval.analyses.suites.studies import has_failed_study
    from metaeval.study.pipeline import run_request
    from metaeval.study.request import Request

    with progress_shown() as progress:
        results, written = run_request(Request.of(inputs, options, "run"), progress, name)
        show_results(results, written)
    if has_failed_study(results):
        show("Error: a study failed. The report holds the others.", err=True)
        return OTHER_FAILURE
    return 0
