"""The command line: a thin layer of options over the library, one module per command."""

import gc
import logging
import os
import sys
import time
from importlib import import_module
from pkgutil import iter_modules

import click

from patronage import __version__
from patronage.cli import commands
from patronage.errors import PatronageError
from patronage.progress import LOGGER

QUIET_SECONDS = 1.0


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = [module.name for module in iter_modules(commands.__path__)]
        return sorted(names, key=lambda name: (name != "value", name))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


class _Progress(logging.Handler):
    """Reports steps on standard error, once the run has proved to be a long one."""

    def __init__(self) -> None:
        super().__init__()
        self.started = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        elapsed = time.monotonic() - self.started
        if elapsed > QUIET_SECONDS or record.levelno > logging.INFO:
            click.echo(f"[{elapsed:5.1f} s] {record.getMessage()}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="patronage")
def app() -> None:
    """What your customers are worth, from an order log or a subscription list.

    Start with `patronage value orders.csv`. No data at hand? `patronage simulate orders.csv`.
    """


def main() -> None:
    # Batches are already spread over the cores, where BLAS's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    LOGGER.setLevel(logging.INFO)
    LOGGER.addHandler(_Progress())
    try:
        app(prog_name="patronage")
    except (PatronageError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the exit a last search for garbage.
