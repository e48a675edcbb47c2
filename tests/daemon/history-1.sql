-- A history as undrift 0.1 writes it. Users have such files: never edit this one, add another.
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
CREATE TABLE episodes (
    cluster TEXT NOT NULL, app TEXT NOT NULL,
    api_group TEXT NOT NULL, kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL,
    finding TEXT NOT NULL, path TEXT NOT NULL, type TEXT NOT NULL, severity TEXT NOT NULL,
    manager TEXT, began REAL NOT NULL, desired_digest TEXT NOT NULL, announced INTEGER NOT NULL,
    ended REAL, ending TEXT
);
CREATE INDEX by_object ON episodes (cluster, api_group, kind, namespace, name);
CREATE INDEX by_end ON episodes (ended);
CREATE UNIQUE INDEX open_once
    ON episodes (cluster, app, api_group, kind, namespace, name, finding) WHERE ended IS NULL;
CREATE TABLE complete_since (instant REAL NOT NULL);
-- The instants are the midnights that begin 2, 3 and 4 January 2025.
INSERT INTO complete_since VALUES (1735776000.0);
INSERT INTO episodes VALUES
    ('prod', '', '', 'ConfigMap', 'shop', 'flags', '81d0c2aa47', 'data.debug', 'added', 'medium',
     'kubectl-edit', 1735776000.0, 'e4a6a0577479b2b4', 1, 1735948800.0, 'healed'),
    ('prod', '', '', 'ConfigMap', 'shop', 'flags', '3f9a1c07b2', 'data.size', 'changed', 'medium',
     'some-operator', 1735862400.0, '5c1f0e9d27b4a863', 1, NULL, NULL);
