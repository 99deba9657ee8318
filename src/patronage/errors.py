"""The errors that users are meant to read."""


class PatronageError(Exception):
    """Something the user can put right. The message names the cause and what to do."""


class InputError(PatronageError, ValueError):
    """A file, frame or option cannot be used as given."""


class FitError(PatronageError):
    """The data cannot support the model."""
