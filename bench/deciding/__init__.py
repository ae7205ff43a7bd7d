"""From a study's verdict to decisions about new rows."""
