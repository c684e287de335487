"""The exceptions that users see. Each message is one line that names the cause."""


class ForensicError(Exception):
    """A problem that the user can fix."""


class UsageError(ForensicError):
    """The request makes no sense as given."""


class ImageError(ForensicError):
    """A file could not be read as a picture."""


class UnrelatedError(ForensicError):
    """Of two pictures, neither was made from the other."""


class CheckpointError(ForensicError):
    """A model file is missing, damaged or not ours."""


class DatasetError(ForensicError):
    """A photo folder or labelled dataset cannot be used."""


class OutputError(ForensicError):
    """A result could not be written."""


class DiskFullError(OutputError):
    """Nor can any later one."""


class TrainingError(ForensicError):
    """A training run cannot go on."""


def reason(error: BaseException) -> str:
    """Another library's exception as one line."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return " ".join(str(error).split()) or type(error).__name__
