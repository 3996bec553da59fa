"""From a reference's events to fitted intervals, and from those to summaries and decisions."""
