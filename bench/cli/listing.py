"""``evenhand list``."""

import json
from typing import Annotated, Any, Literal

import typer


def list_command(
    output: Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the list.")] = "text",
) -> None:
    """List the methods, classifiers, datasets, metrics and studies."""
    from evenhand.bench.listing import inventory

    found = inventory()
    if output == "json":
        typer.echo(json.dumps(found, indent=1))
        return
    for heading, entries in found.items():
        width = max(len(entry["id"]) for entry in entries)
        typer.secho(heading.capitalize(), bold=True)
        typer.echo("".join(f"  {entry['id']:{width}}  {_describe(entry)}\n" for entry in entries))


def _describe(entry: dict[str, Any]) -> str:
    if "on_disk" in entry:
        return _describe_dataset(entry)
    if "kind" not in entry:
        return str(entry.get("error") or entry["title"])
    facts = ["control" if entry["control"] else entry["kind"]]
    facts += ["decides by group"] if entry["needs_group"] else []
    facts += [" or ".join(entry["outcomes"])] if "number" in entry["outcomes"] else []
    facts += [f"at most {entry['max_groups']} groups"] if entry["max_groups"] else []
    return f"{entry['title']} ({', '.join(facts)})"


def _describe_dataset(entry: dict[str, Any]) -> str:
    facts = [f"{entry['rows']:,} rows"] if entry["rows"] else []
    if entry["download_bytes"]:
        facts += [f"{entry['download_bytes'] / 1e6:.1f} MB", "on disk" if entry["on_disk"] else "not downloaded"]
    else:
        facts += ["bundled" if entry["on_disk"] else "from another package"]
    return f"{entry['title']} ({', '.join(facts)})"
