"""Debates between assistants, with the protocol held by code."""
