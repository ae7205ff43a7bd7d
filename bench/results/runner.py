"""Running a study from start to finish."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.stages import Stages
from evenhand.bench.results.results import Results
from evenhand.bench.running.against import check_against, study_against
from evenhand.bench.running.device import resolve_device
from evenhand.bench.running.plan import Plan
from evenhand.bench.running.training import train
from evenhand.bench.store.archives import Store
from evenhand.bench.store.count_tables import shipped_arena
from evenhand.bench.store.fingerprint import digest
from evenhand.bench.store.folder import claim_folder, default_folder, replace_files
from evenhand.bench.store.manifest import FILE_NAME, Manifest
from evenhand.bench.store.record import Record
from evenhand.bench.study.checks import check_declarations, check_published
from evenhand.bench.study.dataset_entry import whole_path
from evenhand.bench.study.definition import Study, study_names
from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown
from evenhand.methods.plugins import load_plugins
from evenhand.metrics.declaration import Metric
from evenhand.reports.formats.terminal import printable


def run(
    study: str | Path | Study = "default",
    *,
    datasets: Sequence[Any] | None = None,
    methods: Sequence[Any] | None = None,
    classifiers: Sequence[Any] | None = None,
    seeds: int | Sequence[int] | None = None,
    objective: str | Mapping[str, float] | None = None,
    incumbent: Any = None,
    criteria: Sequence[str] | None = None,
    budgets: Sequence[float] | None = None,
    watch: str | Sequence[str] | None = None,
    against: str | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    plugins: Sequence[str | Path | Metric] = (),
    device: str = "cpu",
    timeout: float | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    **keys: Any,
) -> Results:
    """Run what the store does not hold yet, write the report, and return the results.

    Parameters
    ----------
    study : str, Path or Study
        A bundled study's name or a TOML file.
    datasets, methods, classifiers, seeds : optional
        Each replaces that part of the study. Entries are written as in a study file, or given as objects: a
        ``Dataset``, a method or its class, a scikit-learn classifier.
    objective : str or mapping, optional
        ``"accuracy"``, ``"balanced-accuracy"``, a profit such as ``{"gain": 1, "loss": 4}``, or the precision in a
        fixed share of places, such as ``{"select": 0.1}``. A numeric label has ``"r2"``.
    incumbent : optional
        The model in use today: a scikit-learn classifier, or a rule on a column of scores such as ``"score>=660"``.
        For a numeric label it is a regressor, or the name of a column of predictions.
    criteria, budgets : list, optional
        What the leaderboards hold methods to.
    watch : str or list of str, optional
        Further attributes, written like protected ones. Their gaps are measured, and no method aims at them.
    against : {"arena", "arena-numeric"}, optional
        Run the methods on the arena's tasks, swept and tuned, and rank them among its shipped results.
    out : str or Path, optional
        The result folder. The default is ``results/<study>``, or ``results/<table>`` if ``datasets`` has your own.
    jobs : int, optional
        How many processes work at once. The default is one per core.
    plugins : list of paths
        Python files whose methods and metrics the study may name. A metric may also be given itself.
    device : {"cpu", "auto", "cuda"}
        Where the GANs train. ``auto`` takes a GPU if one works.
    timeout : float, optional
        The seconds after which a job counts as failed.
    scheduler : str, optional
        The address of a Dask scheduler whose workers do the jobs.
    quiet : bool
        Whether to keep notes and progress off standard error.
    **keys
        Any other key of a study file, such as ``split``, ``metrics`` or ``tables``.
    """
    started = time.perf_counter()
    if timeout is not None and not timeout > 0:
        raise InputError(f"The timeout must be above 0 seconds, not {timeout}.")
    if jobs is not None and jobs < 1:
        raise InputError(f"Ask for 1 job at a time or more, not {jobs}.")
    known = [name for name, field in Study.model_fields.items() if not field.exclude]
    if strange := sorted(keys.keys() - known):
        raise unknown("key of a study", strange[0], known)
    options = keys | {
        "datasets": datasets,
        "methods": methods,
        "classifiers": classifiers,
        "seeds": seeds,
        "objective": objective,
        "incumbent": incumbent,
        "criteria": criteria,
        "budgets": budgets,
        "watch": watch,
    }
    if study in study_names():
        options |= {name: _with_whole_paths(options.get(name)) for name in ("datasets", "published")}
    if against is None:
        written = study if isinstance(study, Study) else Study.read(study)
        study, shipped = written.replace(**options), None
    else:
        written = study = study_against(against, study, options)
        shipped = shipped_arena(against)
    from_files = load_plugins([*(study.folder / file for file in study.plugins), *plugins])
    from_files.metrics = from_files.metrics.with_objective(study.aim)  # Tables may name its metrics.
    device = resolve_device(device, on_cluster=bool(scheduler))
    check_declarations(written, study, from_files)
    plan = Plan.of(study, from_files, device)
    study = plan.study
    check_published(context_of(plan.info, from_files.metrics), {cell.classifier for cell in plan.cells})

    name, origin = _name_and_origin(study) if datasets else (study.name, "")
    folder = default_folder(keys.get("name") or name, origin) if out is None else Path(out)
    as_json = json.loads(json.dumps(study.model_dump(), default=repr))
    manifest = Manifest(study=as_json, origin=origin, context=plan.info, cells=plan.cells)
    if shipped:
        check_against(plan.info, shipped)
        manifest.against = shipped.file_name
    console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, record=True)
    with claim_folder(folder) as earlier:
        for summary in dict.fromkeys(plan.summaries):
            for line in summary:
                console.print(*map(printable, line.split(" ")))  # Word by word, so that columns stay in line.
        notes, console.record = console.export_text(), False
        if earlier is None:
            if (folder / FILE_NAME).exists():
                console.print(printable(f"{folder / FILE_NAME} is damaged, and is written anew. The store is kept."))
            replace_files(folder, {}, manifest, None)  # Now the folder is known as ours, even if the run is cut short.
        done = train(plan, plan.cells, Store(folder), console, jobs=jobs, timeout=timeout, scheduler=scheduler)
        _note_outcomes(manifest, done)
        manifest.seconds["whole run"] = round(time.perf_counter() - started, 3)
        ran = study.model_copy(update={"folder": study.folder.absolute()}), plan.pairings
        results = Results(Analysis(folder, manifest, from_files.metrics, shipped), ran=ran)
        results.notes, results.files_read = notes, _files_read(study, done)
        results.analysis.stages = Stages(console, jobs)
        results.write(earlier)
    return results


def _with_whole_paths(written: Any) -> Any:
    """Return an option whose files start at the current folder, and not at that of a bundled study."""
    if isinstance(written, list | tuple):
        return [_with_whole_paths(entry) for entry in written]
    if isinstance(written, dict) and isinstance(file := written.get("file"), str | Path):
        return written | {"file": whole_path(file)}
    return written


def _files_read(study: Study, records: Mapping[str, Record]) -> set[tuple[str, str]] | None:
    """Return each file that a method read, with its hash. None if a table is a pipe or a folder of parts."""
    origins = [entry.origin(study.folder) for entry in study.datasets if entry.file]
    if not all(origin and origin[0].is_file() for origin in origins):
        return None
    return {file for record in records.values() for file in record.files_read.items()}


def _name_and_origin(study: Study) -> tuple[str, str]:
    """Return the names of the study's own tables and a hash of where they are from, or else its name and nothing."""
    origins = {}
    for entry in study.datasets:
        if entry.file is not None:
            origins[entry.id] = _from_here(study.folder / Path(entry.file).expanduser())
        elif entry.given is not None and entry.given.card is None:
            origins[entry.id] = digest(entry.given.y.to_numpy().tobytes())
    return ("-".join(origins), digest(origins)) if origins else (study.name, "")


def _from_here(path: Path) -> str:
    """Return a path that stays the same when the working folder is moved with the file in it."""
    path, here = path.resolve(), Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _note_outcomes(manifest: Manifest, records: dict[str, Record]) -> None:
    """Write each cell's failure and each method's time into the manifest."""
    for cell in manifest.cells:
        cell.failed = records[cell.key].failed
    for key, method in {cell.key: cell.method for cell in manifest.cells}.items():
        manifest.seconds[method] = round(manifest.seconds.get(method, 0) + records[key].seconds, 3)
