//! Creates, opens and migrates a folder's database.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ErrorCode, Params, Statement, ToSql, TransactionBehavior, params_from_iter};

use super::folder::{self, CHECK_ACCESS, DATABASE};
use super::{Cell, Connection, MIGRATIONS, Result, Row};
use crate::{Store, StoreError};

const MOVE_ASIDE: &str =
    "restore it from a backup, or move the folder aside for a new store to be made";

pub(super) struct Sqlite {
    connection: rusqlite::Connection,
    folder: PathBuf,
    file_id: Option<u64>,
}

impl Sqlite {
    pub(super) fn open(folder: &Path, patience: Duration) -> Result<Self> {
        folder::create(folder).map_err(|error| folder::io_error(folder, &error))?;
        if folder::was_emptied(folder) {
            let cause = format!("{DATABASE} has been cut to 0 bytes");
            return Err(StoreError::unusable(folder.display(), cause, MOVE_ASIDE));
        }
        let sql = |error| sql_error(folder, &error);
        let mut connection = rusqlite::Connection::open(folder.join(DATABASE)).map_err(sql)?;
        connection.busy_timeout(patience).map_err(sql)?;
        connection.set_prepared_statement_cache_capacity(64);
        // With a write-ahead log this survives a killed process, and spares a sync for each run.
        connection.pragma_update(None, "synchronous", "NORMAL").map_err(sql)?;
        let found = version(&connection).map_err(sql)?;
        if found > Store::FORMAT {
            return Err(StoreError::TooNew { place: folder.display().to_string(), found });
        }
        if found < Store::FORMAT {
            // SQLite does not wait when two processes switch the journal mode at once.
            folder::while_locked(folder, || migrate(&mut connection).map_err(sql))?;
        }
        Ok(Self { connection, folder: folder.to_owned(), file_id: folder::database_id(folder) })
    }

    fn explained<T>(&self, work: impl FnOnce() -> rusqlite::Result<T>) -> Result<T> {
        work().map_err(|error| sql_error(&self.folder, &error))
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Cell::Null => ValueRef::Null,
            Cell::Int(number) => ValueRef::Integer(*number),
            Cell::Real(number) => ValueRef::Real(*number),
            Cell::Text(text) => ValueRef::Text(text.as_bytes()),
            Cell::Blob(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(slot)
    }
}

fn cell(value: ValueRef<'_>) -> Cell<'static> {
    match value {
        ValueRef::Integer(number) => Cell::Int(number),
        ValueRef::Real(number) => Cell::Real(number),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into_owned().into(),
        ValueRef::Blob(bytes) => Cell::Blob(bytes.to_vec().into()),
        _ => Cell::Null,
    }
}

/// To SQLite `$2` is a name, and its place is where it first appears.
fn in_order<'a>(statement: &Statement<'_>, values: &'a [Cell<'a>]) -> impl Params + use<'a> {
    let value = |place| {
        let number: usize = statement.parameter_name(place)?.get(1..)?.parse().ok()?;
        values.get(number - 1)
    };
    params_from_iter((1..=statement.parameter_count()).filter_map(value).collect::<Vec<_>>())
}

impl Connection for Sqlite {
    fn query(&self, sql: &str, values: &[Cell<'_>]) -> Result<Vec<Row>> {
        self.explained(|| {
            let mut statement = self.connection.prepare_cached(sql)?;
            let columns = statement.column_count();
            let values = in_order(&statement, values);
            let rows = statement.query_map(values, |row| {
                (0..columns)
                    .map(|at| row.get_ref(at).map(cell))
                    .collect::<rusqlite::Result<_>>()
                    .map(Row)
            });
            rows?.collect()
        })
    }

    fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<u64> {
        self.explained(|| {
            let mut statement = self.connection.prepare_cached(sql)?;
            let values = in_order(&statement, values);
            Ok(statement.execute(values)? as u64)
        })
    }

    fn batch(&self, sql: &str) -> Result<()> {
        self.explained(|| self.connection.execute_batch(sql))
    }

    fn is_stale(&self) -> bool {
        folder::database_id(&self.folder) != self.file_id
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }
}

fn version(connection: &rusqlite::Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn migrate(connection: &mut rusqlite::Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (done, migration) in (1_u32..).zip(MIGRATIONS).skip(version(&transaction)? as usize) {
        transaction.execute_batch(migration.sqlite)?;
        transaction.pragma_update(None, "user_version", done)?;
    }
    transaction.commit()
}

fn sql_error(folder: &Path, error: &rusqlite::Error) -> StoreError {
    let advice = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "free some disk space, for example with `argus prune`"
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => MOVE_ASIDE,
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            return StoreError::locked(folder.display(), error);
        }
        _ => CHECK_ACCESS,
    };
    StoreError::unusable(folder.display(), error, advice)
}
