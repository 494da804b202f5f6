"""The one error that users are meant to see."""


class LayoutLMError(Exception):
    """A fault that the user can mend. The message names the place, the cause and the next step."""
