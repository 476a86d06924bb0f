"""An admin frees space by giving up the logs, the undo and the replaced versions of the jobs before some day."""
