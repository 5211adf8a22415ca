"""Playing many episodes, keeping them on disk, and reporting on them."""
