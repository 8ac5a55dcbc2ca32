//! Runs the store's SQL on PostgreSQL, and migrates its tables.
//!
//! Behind a pooler each transaction may get another session. So nothing here outlives a
//! transaction: no setting, no lock and no named statement.

mod certificates;
mod connecting;
mod tls;

use std::cell::RefCell;
use std::error::Error;
use std::path::Path;

use postgres::Client;
use postgres::types::private::BytesMut;
use postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use super::{BEGIN_ON_POSTGRES, Cell, Connection, MIGRATIONS, Result, Row};
use crate::{Store, StoreError};
use connecting::{connect, explain};

type Failure = Box<dyn Error + Sync + Send>;

pub(super) struct Postgres {
    client: RefCell<Client>,
    place: String,
}

/// Returns the format that it found. A newer one is left as it is.
fn migrate(client: &mut Client) -> std::result::Result<u32, postgres::Error> {
    // After an error the connection is dropped, which rolls the transaction back.
    client.batch_execute(BEGIN_ON_POSTGRES)?;
    client.batch_execute(
        "SELECT pg_advisory_xact_lock(7000); CREATE TABLE IF NOT EXISTS migrations (format BIGINT PRIMARY KEY)",
    )?;
    let found: i64 = client.query_typed_one("SELECT count(*) FROM migrations", &[])?.try_get(0)?;
    for (done, migration) in (1_i64..).zip(MIGRATIONS).skip(found as usize) {
        client.batch_execute(migration.postgres)?;
        client
            .execute_typed("INSERT INTO migrations (format) VALUES ($1)", &[(&done, Type::INT8)])?;
    }
    client.batch_execute("COMMIT").map(|()| found as u32)
}

impl Postgres {
    pub(super) fn open(url: &str) -> Result<Self> {
        let place = crate::shown(url);
        let mut client = connect(url).map_err(|error| explain(&place, &*error))?;
        match migrate(&mut client).map_err(|error| explain(&place, &error))? {
            found if found > Store::FORMAT => Err(StoreError::TooNew { place, found }),
            _ => Ok(Self { client: client.into(), place }),
        }
    }
}

/// With their types, a statement takes one round trip and needs no name.
fn typed<'a>(values: &'a [Cell<'_>]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    let type_of = |value: &Cell<'_>| match value {
        Cell::Null => Type::UNKNOWN,
        Cell::Int(_) => Type::INT8,
        Cell::Real(_) => Type::FLOAT8,
        Cell::Text(_) => Type::TEXT,
        Cell::Blob(_) => Type::BYTEA,
    };
    values.iter().map(|value| (value as _, type_of(value))).collect()
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> std::result::Result<IsNull, Failure> {
        match self {
            Cell::Null => Ok(IsNull::Yes),
            Cell::Int(number) => number.to_sql_checked(kind, out),
            Cell::Real(number) => number.to_sql_checked(kind, out),
            // Its text cannot hold a zero byte. JSON escapes one, so only names are affected.
            Cell::Text(text) => text.replace('\0', "\u{fffd}").to_sql_checked(kind, out),
            Cell::Blob(bytes) => (&**bytes).to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

fn row(found: &postgres::Row) -> std::result::Result<Row, postgres::Error> {
    let cell = |(at, column): (usize, &postgres::Column)| {
        let cell = match *column.type_() {
            Type::INT8 => found.try_get::<_, Option<i64>>(at)?.map(Cell::Int),
            Type::INT4 => found.try_get::<_, Option<i32>>(at)?.map(|it| Cell::Int(it.into())),
            Type::FLOAT8 => found.try_get::<_, Option<f64>>(at)?.map(Cell::Real),
            Type::BYTEA => found.try_get::<_, Option<Vec<u8>>>(at)?.map(|b| Cell::Blob(b.into())),
            _ => found.try_get::<_, Option<String>>(at)?.map(Cell::from),
        };
        Ok(cell.unwrap_or(Cell::Null))
    };
    found.columns().iter().enumerate().map(cell).collect::<std::result::Result<_, _>>().map(Row)
}

impl Connection for Postgres {
    fn query(&self, sql: &str, values: &[Cell<'_>]) -> Result<Vec<Row>> {
        let found = self.client.borrow_mut().query_typed(sql, &typed(values));
        let rows = found.and_then(|rows| rows.iter().map(row).collect());
        rows.map_err(|error| explain(&self.place, &error))
    }

    fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<u64> {
        let done = self.client.borrow_mut().execute_typed(sql, &typed(values));
        done.map_err(|error| explain(&self.place, &error))
    }

    fn batch(&self, sql: &str) -> Result<()> {
        self.client.borrow_mut().batch_execute(sql).map_err(|error| explain(&self.place, &error))
    }

    fn is_stale(&self) -> bool {
        self.client.borrow().is_closed()
    }

    fn folder(&self) -> Option<&Path> {
        None
    }
}
