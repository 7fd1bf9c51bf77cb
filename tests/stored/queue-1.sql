BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('d18533e6-26bd-4c50-bb8b-14a3a18cb351','1',1798900476000,1798900476000,'attractor');
CREATE TABLE charges (
	id TEXT NOT NULL, 
	repository TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	usd DOUBLE NOT NULL, 
	unpriced DOUBLE NOT NULL, 
	settled BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "charges" VALUES('fc8c4f2efa320d87baf31891','octo-org/widgets',1.79890048378641891481e+09,0.00471,0.0,1);
INSERT INTO "charges" VALUES('012e755d482f9e205feb7751','octo-org/widgets',1.7989004838005459309e+09,0.002605,0.0,1);
INSERT INTO "charges" VALUES('90499c7c3e29088d83cacbda','octo-org/widgets',1.79890048380087399487e+09,0.002595,0.0,1);
INSERT INTO "charges" VALUES('f1a1ca666b408c0427ddca67','octo-org/widgets',1.79890048379956793778e+09,0.00262,0.0,1);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE delivery_search (
	began DOUBLE NOT NULL
);
INSERT INTO "delivery_search" VALUES(1.79890048241511106485e+09);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE learn_schedules (
	repository TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	due BIGINT NOT NULL, 
	PRIMARY KEY (repository)
);
INSERT INTO "learn_schedules" VALUES('octo-org/widgets','17 5 * * 1',1799039820);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('EC64615CA32D8AC1A0AA0293E8E9B110','jobs',NULL,4,NULL,NULL,1,1,0.25,1798900476000,1798900476390,'attractor',3,NULL,NULL,NULL);
CREATE TABLE run_answers (
	run TEXT NOT NULL, 
	gate TEXT NOT NULL, 
	errand TEXT NOT NULL, 
	author TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (run, gate)
);
CREATE TABLE run_chunks (
	run TEXT NOT NULL, 
	path TEXT NOT NULL, 
	start BIGINT NOT NULL, 
	cut BOOLEAN NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (run, path, start)
);
CREATE TABLE run_events (
	run TEXT NOT NULL, 
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	data JSON NOT NULL, 
	PRIMARY KEY (run, id)
);
CREATE TABLE run_spending (
	run TEXT NOT NULL, 
	stretch TEXT NOT NULL, 
	day DATE NOT NULL, 
	repository TEXT NOT NULL, 
	usd DOUBLE NOT NULL, 
	tokens BIGINT NOT NULL, 
	unpriced BIGINT NOT NULL, 
	PRIMARY KEY (run, stretch, day)
);
CREATE TABLE runs (
	id TEXT NOT NULL, 
	repository TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	pipeline TEXT NOT NULL, 
	title TEXT NOT NULL, 
	state TEXT NOT NULL, 
	note TEXT NOT NULL, 
	began DOUBLE NOT NULL, 
	updated DOUBLE NOT NULL, 
	seconds DOUBLE NOT NULL, 
	usd DOUBLE NOT NULL, 
	tokens BIGINT NOT NULL, 
	unpriced BIGINT NOT NULL, 
	active JSON NOT NULL, 
	cancel DOUBLE NOT NULL, 
	revision INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	job TEXT NOT NULL, 
	directory TEXT NOT NULL, 
	writer TEXT NOT NULL, 
	batch INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE schedules (
	repository TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	due BIGINT NOT NULL, 
	PRIMARY KEY (repository)
);
INSERT INTO "schedules" VALUES('octo-org/widgets','17 5 * * 1',1799039820);
CREATE TABLE schema_version (
	version INTEGER NOT NULL
);
INSERT INTO "schema_version" VALUES(1);
CREATE TABLE seats (
	seat TEXT NOT NULL, 
	repository TEXT NOT NULL, 
	entry TEXT NOT NULL, 
	holder TEXT NOT NULL, 
	nudges INTEGER NOT NULL, 
	first_comment BIGINT, 
	PRIMARY KEY (seat)
);
INSERT INTO "seats" VALUES('octo-org/widgets#9/','octo-org/widgets','gone','9568320089e67be8',0,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	beats BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "workers" VALUES('worker-1',0);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('#redeliver/redeliver/c8cc16a42ed9','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"c8cc16a42ed9","kind":"redeliver","repository":"","installation":null}]}',1798900476000);
INSERT INTO "workflow_input" VALUES('octo-org/widgets#1/review/02b43f58-6d25-4c8a-927c-a6edd19b0772','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"02b43f58-6d25-4c8a-927c-a6edd19b0772","kind":"review","repository":"octo-org/widgets","installation":7001,"number":1,"subject":"","event":"pull_request","content":{"action":"opened","pull":1,"head_branch":"topic","sender":"octocat","draft":false}}]}',1798900476000);
INSERT INTO "workflow_input" VALUES('#prune/prune/499694','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"499694","kind":"prune","repository":"","installation":null}]}',1798900478000);
INSERT INTO "workflow_input" VALUES('#redeliver/redeliver/1998778','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"1998778","kind":"redeliver","repository":"","installation":null}]}',1798900478000);
INSERT INTO "workflow_input" VALUES('#census/census/20820','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"20820","kind":"census","repository":"","installation":null}]}',1798900478000);
INSERT INTO "workflow_input" VALUES('octo-org/widgets#survey/survey/20820','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"20820","kind":"survey","repository":"octo-org/widgets","installation":7001}]}',1798900482000);
INSERT INTO "workflow_input" VALUES('#redeliver/redeliver/9e4d89fa49f8','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"9e4d89fa49f8","kind":"redeliver","repository":"","installation":null}]}',1798900489000);
INSERT INTO "workflow_input" VALUES('octo-org/widgets#1/review/second','{"namedArgs":{},"positionalArgs":[{"version":1,"key":"second","kind":"review","repository":"octo-org/widgets","installation":7001,"number":1,"subject":"","event":"pull_request","content":{"action":"synchronize","pull":1,"head_branch":"topic","sender":"octocat","draft":false}}]}',1798900489000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('#prune/prune/499694','{"word":"finished","message":"Jobs removed: 0. Runs removed: 0.","ok":true,"successor":""}',NULL,1798900482000);
INSERT INTO "workflow_output" VALUES('#redeliver/redeliver/c8cc16a42ed9','{"word":"finished","message":"Deliveries asked for again: 0.","ok":true,"successor":""}',NULL,1798900482000);
INSERT INTO "workflow_output" VALUES('#census/census/20820','{"word":"finished","message":"Repositories served: 1.","ok":true,"successor":""}',NULL,1798900482000);
INSERT INTO "workflow_output" VALUES('#redeliver/redeliver/1998778','{"word":"finished","message":"Deliveries asked for again: 0.","ok":true,"successor":""}',NULL,1798900483000);
INSERT INTO "workflow_output" VALUES('octo-org/widgets#survey/survey/20820','{"word":"finished","message":"There is no schedule.","ok":true,"successor":""}',NULL,1798900483000);
INSERT INTO "workflow_output" VALUES('octo-org/widgets#1/review/02b43f58-6d25-4c8a-927c-a6edd19b0772','{"word":"reviewed","message":"No findings in 6cf5905. http://127.0.0.1:56461/octo-org/widgets/pull/1#pullrequestreview-5000000001","ok":true,"successor":""}',NULL,1798900484000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('#redeliver/redeliver/c8cc16a42ed9','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-1',1798900476000,1798900482000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798900477000,NULL,0,'(chores)',NULL,NULL,NULL,'portable_json',NULL,0,0,1798900482000,'null',NULL,NULL,0,'attractor','3ee5d5a1-c73e-4c8b-a085-a5a89f516c58',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('octo-org/widgets#1/review/02b43f58-6d25-4c8a-927c-a6edd19b0772','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-1',1798900476000,1798900484000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798900477000,NULL,0,'octo-org/widgets',NULL,NULL,NULL,'portable_json',NULL,0,0,1798900484000,'null',NULL,NULL,0,'attractor','f1758d64-9d2c-4799-a2b3-f9e1bc89402d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('#prune/prune/499694','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-1',1798900478000,1798900482000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798900478000,NULL,0,'(chores)',NULL,NULL,NULL,'portable_json',NULL,0,0,1798900482000,'null',NULL,NULL,0,'attractor','3ce41c8b-cea8-4d27-9079-18055a4464b2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('#redeliver/redeliver/1998778','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-1',1798900478000,1798900483000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798900482000,NULL,0,'(chores)',NULL,NULL,NULL,'portable_json',NULL,0,0,1798900483000,'null',NULL,NULL,0,'attractor','1e1b3d83-f680-476b-b801-7c20a7a5a7ee',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('#census/census/20820','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-1',1798900478000,1798900482000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798900478000,NULL,0,'(chores)',NULL,NULL,NULL,'portable_json',NULL,0,0,1798900482000,'null',NULL,NULL,0,'attractor','6580ac50-3777-44d8-bda2-f7b1d08af74f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('octo-org/widgets#survey/survey/20820','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'worker-1',1798900482000,1798900483000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798900482000,NULL,0,'(chores)',NULL,NULL,NULL,'portable_json',NULL,0,0,1798900483000,'null',NULL,NULL,0,'attractor','5242cf1d-8aca-4437-9648-c0a894a9f55b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('#redeliver/redeliver/9e4d89fa49f8','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798900489000,1798900489000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,'(chores)',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'attractor','abd7faba-9699-4c71-b233-7bc21c25294b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('octo-org/widgets#1/review/second','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798900489000,1798900489000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,'octo-org/widgets',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'attractor','4f389591-1f33-4cd3-958c-27bf6ae224c1',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX runs_by_time ON runs (began, id);
CREATE INDEX runs_by_job ON runs (job);
CREATE INDEX runs_by_repository ON runs (repository);
CREATE INDEX run_spending_by_day ON run_spending (day);
CREATE INDEX charges_by_repository ON charges (repository, at);
CREATE INDEX ix_schedules_due ON schedules (due);
CREATE INDEX ix_learn_schedules_due ON learn_schedules (due);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
