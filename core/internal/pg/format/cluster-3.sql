-- Both changes also shut out a process of format 2 that was cut off, or merely
-- connected, during the migration: it can neither take a lease nor lead.
ALTER TABLE leader RENAME node TO lease_id;

-- The format of the cluster's tables that the node's program has.
ALTER TABLE nodes ADD format int,
	ADD CONSTRAINT "a newer belfry has migrated this schema" CHECK (format IS NOT NULL) NOT VALID;

-- place is where the node's runs can be found after its process has gone. role is
-- 'node', 'restarting', or 'stand-in' for what sees a dead node's runs to their end.
ALTER TABLE nodes ADD place text NOT NULL DEFAULT '', ADD role text NOT NULL DEFAULT 'node';

-- As before, with the new columns.
CREATE OR REPLACE VIEW present AS SELECT * FROM nodes
	WHERE renewed > now() - interval '3000 ms' AND EXISTS (SELECT FROM pg_stat_get_activity(backend));

-- The nodes that can lead, or are about to be back. A client waits for one of them.
CREATE VIEW candidates AS SELECT id, name, address, profile FROM present WHERE role = 'node'
	UNION ALL SELECT id, name, address, profile FROM nodes WHERE role = 'restarting' AND renewed > now() - interval '15 s';

-- For whoever inherits the run. It is null for a Go function, which ends with its process.
ALTER TABLE tasks ADD fire bytea;

-- Who made a call, for the audit.
ALTER TABLE messages ADD role text NOT NULL DEFAULT session_user;

-- The first statement of each commit. It fails if there has been another election, so
-- that the statements behind it lock nothing. Its own lock makes a challenger wait for
-- the commit, and then see it.
CREATE FUNCTION check_epoch(own bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM FROM leader WHERE epoch = own FOR SHARE;
	IF NOT FOUND THEN
		RAISE no_data_found USING MESSAGE = 'another node has taken the lead';
	END IF;
END $$;
