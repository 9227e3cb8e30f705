"""Wanted files, the record and the disk make a plan. Only `apply` writes."""
