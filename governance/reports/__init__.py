"""Reports, drawn from stored results alone. Each page is one file that needs no network and no JavaScript."""
