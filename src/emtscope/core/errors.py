"""The errors that emtscope raises on purpose. Each message names the cause and the way out."""


class EmtscopeError(Exception):
    """Base of all of them; the command prints the message and exits with status 2."""


class InputError(EmtscopeError, ValueError):
    """A file, a table or an option is wrong, or could mean two things."""


class TruncatedError(InputError):
    """A file ends before its format says that it should."""


class WebPageError(InputError):
    """A web page stands in the place of data."""


class NoEventsError(InputError):
    """No patient has had the event."""


class NotComputableError(EmtscopeError):
    """The input was understood, but cannot support the number asked for."""


class DownloadError(EmtscopeError):
    """A file could not be downloaded."""


class NotOnServerError(DownloadError):
    """The server says that there is no such file."""


class RefusedError(DownloadError):
    """The server keeps refusing to send the file."""


class OutputError(EmtscopeError):
    """The results could not be written."""


class ClusterError(EmtscopeError):
    """A Dask cluster could not be reached, or could not finish the work."""
