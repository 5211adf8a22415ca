"""From a spreadsheet of past claims to a task folder, and from a run on it to a certified threshold."""
