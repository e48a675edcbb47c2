"""Turns the files of one source of an Application into objects, as Argo CD does."""
