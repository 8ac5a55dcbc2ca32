//! The seam between the store's SQL and its two databases. Parameters are written `$1`.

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
pub(crate) const MIGRATIONS: &[Migration] = &[
    Migration {
        sqlite: include_str!("../migrations/sqlite/001.sql"),
        #[cfg(feature = "postgres")]
        postgres: include_str!("../migrations/postgres/001.sql"),
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/002.sql"),
        #[cfg(feature = "postgres")]
        postgres: include_str!("../migrations/postgres/002.sql"),
    },
];

pub(crate) struct Migration {
    sqlite: &'static str,
    #[cfg(feature = "postgres")]
    postgres: &'static str,
}

const ROWS_AT_ONCE: usize = 100;

/// A replica that dies holding a lock must not stop the others.
const BEGIN_ON_POSTGRES: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '60s'";

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// A parameter, or one column of a result.
#[derive(Clone, Debug)]
pub(crate) enum Cell<'a> {
    Null,
    Int(i64),
    Real(f64),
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
    f64 => |value| Cell::Real(if value.is_finite() { value } else { 0.0 });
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
        match self.0.get(column) {
            Some(Cell::Int(number)) => number.unsigned_abs(),
            _ => self.real(column).map_or(0, |number| number.round() as u64),
        }
    }

    pub(crate) fn real(&self, column: usize) -> Option<f64> {
        match self.0.get(column)? {
            Cell::Int(number) => Some(*number as f64),
            Cell::Real(number) => Some(*number),
            _ => None,
        }
    }

    pub(crate) fn time(&self, column: usize) -> Timestamp {
        Timestamp::from_micros(self.number(column))
    }

    /// `None` for null and for the empty text.
    pub(crate) fn some_text(&self, column: usize) -> Option<String> {
        Some(self.text(column)).filter(|text| !text.is_empty()).map(str::to_owned)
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

/// A `WHERE` clause. Each `?` in a condition stands for its next value.
#[derive(Clone, Default)]
pub(crate) struct Conditions<'a> {
    pub(crate) sql: String,
    pub(crate) values: Vec<Cell<'a>>,
}

impl<'a> Conditions<'a> {
    pub(crate) fn with(mut self, condition: &str, values: &[Cell<'a>]) -> Self {
        let mut pieces = condition.split('?');
        self.sql += if self.sql.is_empty() { "WHERE " } else { " AND " };
        self.sql += pieces.next().unwrap_or_default();
        for (piece, value) in pieces.zip(values) {
            self.values.push(value.clone());
            self.sql += &format!("${}{piece}", self.values.len());
        }
        self
    }

    /// Adds the condition only if its value is set.
    pub(crate) fn and(self, condition: &str, value: Option<impl Into<Cell<'a>>>) -> Self {
        match value {
            Some(value) => self.with(condition, &[value.into()]),
            None => self,
        }
    }
}

/// Numbers for `IN (…)`, which may not be empty.
pub(crate) fn listed(numbers: &[u64]) -> String {
    let texts: Vec<String> = numbers.iter().map(u64::to_string).collect();
    if texts.is_empty() { "NULL".to_owned() } else { texts.join(",") }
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

    /// Inserts `rows`, but none whose key is taken.
    pub(crate) fn insert(&self, table: &str, columns: &str, rows: &[Vec<Cell<'_>>]) -> Result<()> {
        for rows in rows.chunks(ROWS_AT_ONCE) {
            let mut marks = (1..).map(|number| format!("${number}"));
            let row = |row: &Vec<_>| marks.by_ref().take(row.len()).collect::<Vec<_>>().join(", ");
            let marks = rows.iter().map(row).collect::<Vec<_>>().join("), (");
            let sql =
                format!("INSERT INTO {table} ({columns}) VALUES ({marks}) ON CONFLICT DO NOTHING");
            self.execute(&sql, &rows.concat())?;
        }
        Ok(())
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
        self.locking("", work)
    }

    /// A transaction that no other such transaction overlaps, in any process.
    pub(crate) fn exclusively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.locking("SELECT pg_advisory_xact_lock(7001)", work)
    }

    /// A transaction that adds runs.
    pub(crate) fn saving<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.locking("SELECT pg_advisory_xact_lock_shared(7002)", work)
    }

    /// Waits until none of those is under way. PostgreSQL numbers a row before it commits, so
    /// only then is every run up to the highest number there.
    pub(crate) fn between_savings<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.locking("SELECT pg_advisory_xact_lock(7002)", work)
    }

    /// SQLite has one writer at a time, and needs no `lock`.
    fn locking<T>(&self, lock: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let begun =
            self.batch(self.either("BEGIN IMMEDIATE", &format!("{BEGIN_ON_POSTGRES}; {lock}")));
        let done =
            begun.and_then(|()| work()).and_then(|result| self.batch("COMMIT").map(|()| result));
        if done.is_err() {
            let _ = self.batch("ROLLBACK");
        }
        done
    }

    /// The one id in `table` that is `given`, or starts with it.
    pub(crate) fn resolve(&self, table: &'static str, given: &str) -> Result<String> {
        let prefix = given.trim().to_lowercase();
        let sql = format!(
            "SELECT id FROM {table} WHERE id = $1 OR id >= $2 AND id < $3 ORDER BY id LIMIT 2"
        );
        let rows = self.query(&sql, cells![given, &prefix, format!("{prefix}\u{10ffff}")])?;
        let what = table.trim_end_matches('s');
        let id = given.to_owned();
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
