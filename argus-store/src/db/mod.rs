//! The seam between the store's SQL and its two databases. Parameters are written `?1`.

pub(crate) mod folder;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod sqlite;

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use argus_core::Timestamp;
use serde::de::DeserializeOwned;

use crate::StoreError;

/// The store's format version is how many of these have run. Never edit one that was released.
pub(crate) const MIGRATIONS: &[&str] =
    &[include_str!("../migrations/001.sql"), include_str!("../migrations/002.sql")];

/// A replica that dies holding a lock must not stop the others.
const BEGIN_ON_POSTGRES: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '60s'";

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// A parameter, or one column of a result.
#[derive(Clone, Debug)]
pub(crate) enum Cell<'a> {
    Null,
    Int(i64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
}

macro_rules! cell_from {
    ($($type:ty => |$value:ident| $cell:expr;)+) => {$(
        impl<'a> From<$type> for Cell<'a> {
            fn from($value: $type) -> Self {
                $cell
            }
        }
    )+};
}

cell_from! {
    bool => |value| Cell::Int(value.into());
    u32 => |value| Cell::Int(value.into());
    u64 => |value| Cell::Int(value.try_into().unwrap_or(i64::MAX));
    usize => |value| (value as u64).into();
    Timestamp => |value| value.micros().into();
    &'a str => |value| Cell::Text(value.into());
    &'a String => |value| Cell::Text(value.into());
    String => |value| Cell::Text(value.into());
    &'a [u8] => |value| Cell::Blob(value.into());
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Null, Into::into)
    }
}

macro_rules! cells {
    ($($value:expr),* $(,)?) => { &[$($crate::db::Cell::from($value)),*] };
}
pub(crate) use cells;

pub(crate) struct Row(Vec<Cell<'static>>);

impl Row {
    pub(crate) fn number(&self, column: usize) -> u64 {
        if let Some(Cell::Int(number)) = self.0.get(column) { number.unsigned_abs() } else { 0 }
    }

    pub(crate) fn text(&self, column: usize) -> &str {
        if let Some(Cell::Text(text)) = self.0.get(column) { text } else { "" }
    }

    pub(crate) fn bytes(&self, column: usize) -> &[u8] {
        if let Some(Cell::Blob(bytes)) = self.0.get(column) { bytes } else { &[] }
    }

    /// Decodes the second column. The first is the record's id.
    pub(crate) fn record<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.text(1)).map_err(|error| StoreError::damaged(self.text(0), error))
    }
}

/// A `WHERE` clause of the conditions whose values are set. Each has one `?`.
#[derive(Default)]
pub(crate) struct Conditions<'a> {
    pub(crate) sql: String,
    pub(crate) values: Vec<Cell<'a>>,
}

impl<'a> Conditions<'a> {
    pub(crate) fn and(mut self, condition: &str, value: Option<impl Into<Cell<'a>>>) -> Self {
        if let Some(value) = value {
            self.values.push(value.into());
            self.sql += if self.sql.is_empty() { "WHERE " } else { " AND " };
            self.sql += &condition.replace('?', &format!("?{}", self.values.len()));
        }
        self
    }
}

trait Connection: Send {
    fn query(&self, sql: &str, values: &[Cell<'_>]) -> Result<Vec<Row>>;
    fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<u64>;
    fn batch(&self, sql: &str) -> Result<()>;
    fn is_stale(&self) -> bool;
    /// `None` for PostgreSQL.
    fn folder(&self) -> Option<&Path>;
}

pub(crate) struct Db(Box<dyn Connection>);

impl Db {
    pub(crate) fn open(place: &str, patience: Duration) -> Result<Self> {
        let scheme = place.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        match scheme.as_deref() {
            None => Ok(Self(Box::new(sqlite::Sqlite::open(place.as_ref(), patience)?))),
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => Ok(Self(Box::new(postgres::Postgres::open(place)?))),
            #[cfg(not(feature = "postgres"))]
            Some("postgres" | "postgresql") => Err(StoreError::NoPostgres),
            Some(other) => Err(StoreError::UnsupportedUrl(other.to_owned())),
        }
    }

    pub(crate) fn query(&self, sql: &str, values: &[Cell<'_>]) -> Result<Vec<Row>> {
        self.0.query(sql, values)
    }

    pub(crate) fn first(&self, sql: &str, values: &[Cell<'_>]) -> Result<Option<Row>> {
        Ok(self.query(sql, values)?.into_iter().next())
    }

    /// The records of a query for an id and a JSON body.
    pub(crate) fn records<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: &[Cell<'_>],
    ) -> Result<Vec<T>> {
        self.query(sql, values)?.iter().map(Row::record).collect()
    }

    /// The same, without those that are damaged, so that one row does not hide all the others.
    pub(crate) fn sound_records<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: &[Cell<'_>],
    ) -> Result<Vec<T>> {
        Ok(self.query(sql, values)?.iter().filter_map(|row| row.record().ok()).collect())
    }

    /// Returns how many rows changed.
    pub(crate) fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<u64> {
        self.0.execute(sql, values)
    }

    pub(crate) fn batch(&self, sql: &str) -> Result<()> {
        self.0.batch(sql)
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.0.is_stale()
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.0.folder()
    }

    /// For the few statements that differ.
    pub(crate) fn either<T>(&self, sqlite: T, postgres: T) -> T {
        if self.folder().is_some() { sqlite } else { postgres }
    }

    /// All of `work`, or none.
    pub(crate) fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.batch(self.either("BEGIN IMMEDIATE", BEGIN_ON_POSTGRES))?;
        let done = work().and_then(|result| self.batch("COMMIT").map(|()| result));
        if done.is_err() {
            let _ = self.batch("ROLLBACK");
        }
        done
    }

    /// A transaction that no other such transaction overlaps, in any process.
    pub(crate) fn exclusively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(|| {
            self.batch(self.either("", "SELECT pg_advisory_xact_lock(7001)"))?;
            work()
        })
    }

    /// The one id in `table` that is `given`, or starts with it.
    pub(crate) fn resolve(&self, table: &'static str, given: &str) -> Result<String> {
        let prefix = given.trim().to_lowercase();
        let sql = format!(
            "SELECT id FROM {table} WHERE id = ?1 OR id >= ?2 AND id < ?3 ORDER BY id LIMIT 2"
        );
        let rows = self.query(&sql, cells![given, &prefix, format!("{prefix}\u{10ffff}")])?;
        let (what, id) = (table.trim_end_matches('s'), given.to_owned());
        match &rows[..] {
            [] => Err(StoreError::NotFound { what, id }),
            [only] if !prefix.is_empty() => Ok(only.text(0).to_owned()),
            several if several.iter().any(|row| row.text(0) == given) => Ok(id),
            _ => Err(StoreError::Ambiguous { what, id }),
        }
    }
}

pub(crate) fn json(id: &str, value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| StoreError::damaged(id, error))
}
