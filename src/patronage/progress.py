"""Progress messages. The command line shows them; a program can listen to the logger."""

import logging

LOGGER = logging.getLogger("patronage")


def step(message: str) -> None:
    """Say what is about to be done."""
    LOGGER.info(message)
