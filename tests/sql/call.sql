-- kill_query takes its arguments by place or by name, as constant expressions; the message is optional.
CALL system.runtime.kill_query('no_such_query', 'why');
CALL system.runtime.kill_query(message => NULL, query_id => concat('no_', 'such'));
CALL system.runtime.kill_query('no_such_query');
-- The id must look like one.
CALL system.runtime.kill_query('Not an id');
CALL system.runtime.kill_query(NULL);
CALL system.runtime.kill_query(1);
CALL system.runtime.kill_query((SELECT 'a'));
-- Arguments that do not fit.
CALL system.runtime.kill_query();
CALL system.runtime.kill_query(message => 'a');
CALL system.runtime.kill_query('a', 'b', 'c');
CALL system.runtime.kill_query('a', message => 'b');
CALL system.runtime.kill_query(other => 'a');
CALL system.runtime.kill_query(query_id => 'a', query_id => 'b');
-- There is no other procedure.
CALL system.runtime.nothing();
CALL tpch.runtime.kill_query('a');
CALL nowhere.runtime.kill_query('a');
