"""The result folder: records, the manifest, cache keys and migrations."""
