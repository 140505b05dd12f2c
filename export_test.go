package moteql

// RestoreAtEachStep makes the DB's own session save and restore every operator after each batch.
func (db *DB) RestoreAtEachStep() { db.session.inner.(localSession).RestoreAtEachStep() }
