"""The tables of a history, and the migrations that bring an older file up to date."""

import sqlite3
from pathlib import Path

from undrift.model.errors import InputError

# The script at index N turns schema N into schema N + 1. A released one must never change.
_MIGRATIONS = (
    """
    CREATE TABLE IF NOT EXISTS episodes (
        cluster TEXT NOT NULL, app TEXT NOT NULL,
        api_group TEXT NOT NULL, kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL,
        finding TEXT NOT NULL, path TEXT NOT NULL, type TEXT NOT NULL, severity TEXT NOT NULL,
        manager TEXT, began REAL NOT NULL, desired_digest TEXT NOT NULL,
        announced INTEGER NOT NULL, ended REAL, ending TEXT
    );
    CREATE INDEX IF NOT EXISTS by_object ON episodes (cluster, api_group, kind, namespace, name);
    CREATE INDEX IF NOT EXISTS by_end ON episodes (ended);
    CREATE UNIQUE INDEX IF NOT EXISTS open_once
        ON episodes (cluster, app, api_group, kind, namespace, name, finding) WHERE ended IS NULL;
    CREATE TABLE IF NOT EXISTS complete_since (instant REAL NOT NULL)
    """,
    """
    ALTER TABLE episodes ADD COLUMN user TEXT;
    ALTER TABLE episodes ADD COLUMN impersonated TEXT;
    ALTER TABLE episodes ADD COLUMN changed_at TEXT;
    ALTER TABLE episodes ADD COLUMN live_digest TEXT NOT NULL DEFAULT '';
    ALTER TABLE episodes ADD COLUMN project TEXT;
    ALTER TABLE episodes ADD COLUMN revision TEXT;
    ALTER TABLE episodes ADD COLUMN held_until TEXT;
    ALTER TABLE episodes ADD COLUMN held_reason TEXT;
    ALTER TABLE episodes ADD COLUMN held_by TEXT;
    CREATE TABLE gaps (
        began REAL NOT NULL, ended REAL, cause TEXT NOT NULL, cluster TEXT, app TEXT
    );
    CREATE TABLE last_watched (instant REAL NOT NULL);
    INSERT INTO gaps (began, cause) SELECT instant, 'not recorded' FROM complete_since
    """,
)
SCHEMA_VERSION = len(_MIGRATIONS)


def require_known(db: sqlite3.Connection, path: Path) -> int:
    """Returns the schema's version. Raises InputError if a newer undrift wrote it."""
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{path} has schema {version}, and this undrift knows {SCHEMA_VERSION}: "
            "upgrade undrift, or move the file away"
        )
    return version


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Runs in one transaction, so that a crash leaves the file as it was."""
    steps = ["BEGIN IMMEDIATE", *_MIGRATIONS[version:], f"PRAGMA user_version = {SCHEMA_VERSION}"]
    db.executescript(";".join([*steps, "COMMIT"]))
