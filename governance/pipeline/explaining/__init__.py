"""From logged events to verified explanations, and from those to reasons and documents."""
