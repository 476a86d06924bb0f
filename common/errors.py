class InputError(Exception):
    """Something that a user supplied cannot be used. The message is shown to them as it is."""
