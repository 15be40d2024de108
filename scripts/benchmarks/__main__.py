"""Runs the chosen parts, and prints each row as it is measured."""

import json
import os
import platform
import sys
import time
import traceback
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks import (
    basic,
    bridge,
    emulator,
    engine,
    latency,
    load,
    neighbours,
    pace,
    solver,
    startup,
)
from benchmarks.plot import lateness_plot
from ttyhost.errors import TtyhostError
from ttyhost.outputs import check_outputs

PARTS = {
    "engine": engine.measure,
    "solver": solver.measure,
    "latency": latency.measure,
    "start": startup.measure,
    "bridge": bridge.measure,
    "4004": emulator.measure,
    "basic": basic.measure,
    "pace": pace.measure,
    "load": load.measure,
    "neighbours": neighbours.measure,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--json", "json_file", type=click.Path(path_type=Path), help="Write the rows here.")
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the load rows here, as SVG.")
def main(parts: tuple[str, ...], json_file: Path | None, plot: Path | None) -> None:
    """Measure ttyhost beside its peers, and compare with the targets. By default, all parts.

    A figure is the median of its repeats, with the lowest and highest in brackets. Give
    --with-peers as the first argument to install OpenSpiel. If a part breaks, the others still
    run, and the exit status is 1.
    """
    if plot and parts and "load" not in parts:
        raise click.UsageError("--plot needs the part named load")
    try:
        check_outputs([json_file, plot])
    except TtyhostError as error:
        raise click.UsageError(str(error)) from None
    machine = f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores"
    click.echo(machine)
    rows, broken = [], []
    for part in parts or PARTS:
        start = time.monotonic()
        try:
            for row in PARTS[part]():
                click.echo(row)
                rows.append(row)
        except Exception:
            traceback.print_exc()
            broken.append(part)
        click.echo(f"({part} took {time.monotonic() - start:.0f} s)")
        if json_file:
            report = {"machine": machine, "rows": [asdict(row) for row in rows]}
            json_file.write_text(json.dumps(report, indent=1) + "\n")
        if plot and part == "load" and part not in broken:
            plot.write_text(lateness_plot(rows))
    if broken:
        sys.exit(f"These parts broke: {', '.join(broken)}")


main(prog_name="scripts/bench")
