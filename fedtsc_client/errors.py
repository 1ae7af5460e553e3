"""The errors and warnings that FedTSC raises on purpose."""


class FedTSCError(Exception):
    """Base of the errors below. The message names the cause and holds no data values."""


class DataError(FedTSCError, ValueError):
    """Series, labels, parameters or files that cannot be used as they are."""


class RefusedError(FedTSCError):
    """A party declined the job."""


class JobError(FedTSCError):
    """A party failed, or could not be reached."""


class SetupError(FedTSCError):
    """A node's folder or daemon is not in the state that the call needs."""


class InputWarning(UserWarning):
    """Series that can be used, but are unlike those that the model was trained on, or have no signal."""
