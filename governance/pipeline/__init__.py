"""Plan the windows that are due, claim them, evaluate them, commit the results and render the reports."""
