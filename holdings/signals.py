from django.dispatch import Signal

# Sent with `package` and `fields`, the edits that a librarian has given up, for its source to restore its own values.
edits_dropped = Signal()
