"""The errors that users are meant to read."""


class UfldlError(Exception):
    """A refusal. Its message names the cause and, where there is one, the remedy."""


class DataError(UfldlError):
    """The input cannot be read or used."""


class MissingData(DataError):
    """A run's data is gone or has changed, and the user has to say where it is."""


class SettingError(UfldlError):
    """A setting cannot work; `setting` names it, so that a form can flag the field."""

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting
