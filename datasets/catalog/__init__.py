"""The datasets that Evenhand knows by name, one file each."""
