-- A dump of a history that the code of undrift 0.1 wrote. Never edit it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE complete_since (instant REAL NOT NULL);
INSERT INTO "complete_since" VALUES(1735689600.0);
CREATE TABLE episodes (
    cluster TEXT NOT NULL, app TEXT NOT NULL,
    api_group TEXT NOT NULL, kind TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL,
    finding TEXT NOT NULL, path TEXT NOT NULL, type TEXT NOT NULL, severity TEXT NOT NULL,
    manager TEXT, began REAL NOT NULL, desired_digest TEXT NOT NULL, announced INTEGER NOT NULL,
    ended REAL, ending TEXT
);
INSERT INTO "episodes" VALUES('prod','shop','apps','Deployment','shop','web','0000000000','metadata.labels["é/0"]','added','low','kubectl-label',1735776000.0,'e4a6a0577479b2b4',1,1735862400.0,'healed');
INSERT INTO "episodes" VALUES('prod','shop','apps','Deployment','shop','web','0000000001','metadata.labels["é/1"]','added','low','kubectl-label',1735862400.0,'e4a6a0577479b2b4',0,1735948800.0,'put back');
INSERT INTO "episodes" VALUES('prod','shop','apps','Deployment','shop','web','0000000002','metadata.labels["é/2"]','added','low','kubectl-label',1735948800.0,'e4a6a0577479b2b4',1,1736035200.0,'adopted');
INSERT INTO "episodes" VALUES('prod','shop','apps','Deployment','shop','web','0000000003','metadata.labels["é/3"]','added','low','kubectl-label',1736035200.0,'e4a6a0577479b2b4',0,1736121600.0,'ignored');
INSERT INTO "episodes" VALUES('prod','shop','apps','Deployment','shop','web','0000000004','metadata.labels["é/4"]','added','low','kubectl-label',1736121600.0,'e4a6a0577479b2b4',1,1736208000.0,'gone');
INSERT INTO "episodes" VALUES('prod','shop','rbac.authorization.k8s.io','ClusterRole','','reader','missing','','missing','high',NULL,1736294400.0,'',1,NULL,NULL);
CREATE INDEX by_object ON episodes (cluster, api_group, kind, namespace, name);
CREATE INDEX by_end ON episodes (ended);
CREATE UNIQUE INDEX open_once
    ON episodes (cluster, app, api_group, kind, namespace, name, finding) WHERE ended IS NULL;
COMMIT;
