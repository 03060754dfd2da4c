"""The one error that is the user's to mend."""


class InputError(Exception):
    """Bad input. The message names the file, the place and the mend; commands print it and exit 2."""
