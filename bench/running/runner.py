"""Running a study from start to finish."""

import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from evenhand.bench.analysis.results import Results
from evenhand.bench.papers.fico import run_fico
from evenhand.bench.running.device import resolve_device
from evenhand.bench.running.local_engine import execute
from evenhand.bench.running.plan import plan_cells, plan_jobs
from evenhand.bench.store.archives import Store
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.bench.store.folder import claim_folder
from evenhand.bench.store.manifest import Manifest
from evenhand.bench.study.definition import Study
from evenhand.bench.study.name_checks import check_declarations, check_published
from evenhand.datasets import Dataset, InputError
from evenhand.methods.plugins import load_plugins
from evenhand.reports.formats.files import file_stem, without_folders
from evenhand.reports.formats.terminal import printable


def run(
    study: str | Path | Study = "default",
    *,
    datasets: Sequence[Any] | None = None,
    methods: Sequence[Any] | None = None,
    classifiers: Sequence[Any] | None = None,
    seeds: int | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    timeout: float | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Results:
    """Run what the store does not hold yet, write the report, and return the results.

    Parameters
    ----------
    study : str, Path or Study
        A bundled study's name or a TOML file.
    datasets, methods, classifiers, seeds : optional
        Each replaces that part of the study. Entries are written as in a study file, or given as objects: a
        ``Dataset``, a method or its class, a scikit-learn classifier.
    out : str or Path, optional
        The result folder. The default is ``results/<study>``.
    jobs : int, optional
        How many processes work at once. The default is one per core.
    plugins : list of paths
        Python files whose methods the study may name.
    device : {"auto", "cpu", "cuda"}
        Where the GANs train.
    timeout : float, optional
        The seconds after which a job counts as failed.
    scheduler : str, optional
        The address of a Dask scheduler whose workers do the jobs.
    quiet : bool
        Whether to keep notes and progress off standard error.
    """
    started = time.perf_counter()
    if study == "fico":
        if datasets or methods or classifiers or seeds:
            raise InputError("The fico study is five fixed rules on published aggregates. It takes only --out.")
        return run_fico(Path(out or "results/fico"))
    if timeout is not None and not timeout > 0:
        raise InputError(f"The timeout must be above 0 seconds, not {timeout}.")
    written = study if isinstance(study, Study) else Study.read(study)
    study = written.replace(datasets=datasets, methods=methods, classifiers=classifiers, seeds=seeds)
    console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
    code, device = Fingerprints(), resolve_device(device, on_cluster=bool(scheduler))
    loaded = _load(study)
    from_files = load_plugins(plugins)
    cells = plan_cells(study, loaded, from_files, code, device)
    check_declarations(written, study, from_files)
    manifest = Manifest.of(study, cells, code.libraries | {"device": device}, _command())
    check_published(manifest.context, {cell.classifier for cell in cells})
    folder = Path("results", file_stem(study.name)) if out is None else Path(out)

    with claim_folder(folder) as earlier:
        for note in [note for data in loaded for note in data.notes]:
            console.print(printable(note))
        if earlier is None:
            manifest.write(folder)  # From here on the folder is known as ours, even if the run is cut short.
        store = Store(folder / "store")
        records = {cell.key: record for cell in cells if (record := store.get(cell.key))}
        waiting = plan_jobs([cell for cell in cells if cell.key not in records], study.split)
        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
        progress = Progress(*columns, console=console, disable=not waiting, refresh_per_second=2)
        with progress, closing(execute(waiting, workers=jobs, timeout=timeout, scheduler=scheduler)) as finishing:
            bar = progress.add_task("Results", total=len(cells), completed=len(records))
            for finished in finishing:
                for key, record in finished.items():
                    store.put(key, record)
                records |= finished
                progress.advance(bar, len(finished))

        for cell in manifest.cells:
            cell.failed = records[cell.key].failed
            manifest.seconds[cell.method] = round(manifest.seconds.get(cell.method, 0) + records[cell.key].seconds, 3)
        manifest.seconds["whole run"] = round(time.perf_counter() - started, 3)
        results = Results(folder, manifest, records)
        results.write(earlier)
    return results


def _command() -> str:
    """Return the command line, without the folders of its absolute paths."""
    program, *arguments = map(_shown, sys.argv)
    if Path(program).stem != "evenhand":
        return "evenhand.bench.run() in Python, with the study that manifest.json holds"
    return shlex.join(["evenhand", *arguments])


def _shown(word: str) -> str:
    option, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
    return option + equals + without_folders(value)


def _load(study: Study) -> list[Dataset]:
    datasets = [entry.load(study.folder) for entry in study.datasets]
    names = [(data.name, data.protected) for data in datasets]
    for name, protected in names:
        if names.count((name, protected)) > 1:
            raise InputError(f"The study has the dataset {name!r} twice with {protected!r} protected. Keep one.")
    return datasets
