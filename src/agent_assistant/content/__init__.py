"""Packs in, items out: loading, composing and matching."""
