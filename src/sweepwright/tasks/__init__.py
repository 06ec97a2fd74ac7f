"""One folder for each task, with its validation, its model, its charts and its wording."""
