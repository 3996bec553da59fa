"""Work that is done on request, and leaves the store as it was."""
