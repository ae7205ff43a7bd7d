"""Getting the files of datasets that do not ship with the package."""
