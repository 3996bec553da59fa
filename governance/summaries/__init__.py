"""Small summaries of events that add up across batches and windows. Checks and reports see nothing else."""
