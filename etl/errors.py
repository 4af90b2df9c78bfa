class EtlError(Exception):
    """A failure the user can fix. The message gives the cause and the remedy, and never quotes a note."""
